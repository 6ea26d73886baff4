package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/rig"
)

func TestThePageTakesEachAction(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		w.start()
		w.publish(rig.Files{"templates/claim.yaml": `{{ if not .Values.dropClaim }}
` + template("PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}") + `
{{ end }}`})
		w.deploy("web", "maxHistory: 10")
		_, r := w.localPage()
		r.follow("#fleet a.name")
		r.sees("#objects", "Deployment web ✓Healthy", "PersistentVolumeClaim data ✕Not ready")
		r.sees("#why-disabled", "no earlier revision")
		release := r.eval("location.pathname")

		r.follow("#action-sync button")
		r.sees("#notice", "sync is requested")
		w.NotEmpty(w.seen("web").RequestedAt)

		r.follow("#action-suspend button")
		w.stands("web", model.ReasonSuspended)
		r.sees("h1", "Suspended")
		r.follow("#action-resume button")
		r.sees("main", "nothing would change")
		w.change("web", "values: {greeting: second}")
		w.Equal(http.StatusConflict, r.follow(".decision button"))
		r.sees(".diff ins", "greeting: second")
		w.True(w.seen("web").Suspend, "it asks first")
		r.follow(".decision button")
		w.greets("web", "second")

		// The plan changes while it is being read. The page goes on showing the one that was read.
		w.change("web", manual, "values: {greeting: read}")
		r.sees("#waiting", "1")
		r.open("/approvals")
		read := w.stands("web", model.ReasonAwaitingApproval).Reported.Plan.ID
		r.sees(".plan", "greeting: read", "Approve plan "+read)
		w.change("web", "values: {greeting: unread, dropClaim: true}")
		unread := w.stands("web", model.ReasonAwaitingApproval, "to delete").Reported.Plan.ID
		r.sees(".plan", "no longer waits", "greeting: read", "Approve plan "+read)
		w.Equal(http.StatusConflict, r.follow(".decision button"))
		r.sees("main", "Nothing was approved", "greeting: unread", "Approve plan "+unread)
		w.Empty(w.seen("web").ApprovedPlan)

		w.Regexp("^DELETE PersistentVolumeClaim .* CHANGE ConfigMap", r.sees("details.change summary"))
		w.Equal("false", r.eval("document.querySelector('.decision').checkValidity()"), "a deletion takes a tick")
		r.click(".consent input")
		w.Equal(http.StatusOK, r.follow(".decision button"))
		r.sees("#revision-3", "deployed", "approved by admin")
		w.Equal("unread", w.greeting("web"))
		w.patch("PersistentVolumeClaim", "data", "{metadata: {finalizers: null}}")

		// So does the release, while a rollback is being considered.
		r.follow("#action-rollback button")
		r.sees("main", "From revision 3 to 2", "greeting: second")
		w.change("web", "approval: null", "values: {greeting: fourth}")
		w.historyBecomes("web", "1:superseded 2:superseded 3:superseded 4:deployed")
		w.Equal(http.StatusConflict, r.follow(".decision button"))
		r.sees("main", "Nothing was rolled back", "From revision 4 to 2")
		w.Zero(w.seen("web").RollbackTo)
		r.follow(".decision button")
		r.sees("h1", "Rolled back")
		w.Equal("second", w.greeting("web"))

		r.follow("#action-clear button")
		r.sees(".diff ins", "greeting: fourth")
		r.click(".consent input")
		r.follow(".decision button")
		w.greets("web", "fourth")

		r.open(release + "/diff?from=1&to=3")
		r.sees("main", "+greeting: unread", "PersistentVolumeClaim "+w.ns+"/data, with its data")
		w.Equal(http.StatusNotFound, r.open(release+"/diff?from=1&to=40"))
		r.sees(".empty", "no record of revision 40")
	})
}

func TestTextStaysTextOnThePageAndSecretsStayOffIt(t *testing.T) {
	const (
		markup = `<img src=x onerror=alert(1)><script>alert(2)</script></pre><b id=injected>`
		inline = "inline-horse-battery"
		stored = "stored-horse-battery"
	)
	w := shared(t)
	w.commit(rig.Files{
		"templates/text.yaml":   template("ConfigMap", "text", `data: {text: {{ printf "%s %s" .Values.text .Values.dsn | quote }} }`),
		"templates/secret.yaml": template("Secret", "login", `stringData: {password: {{ .Values.password }} }`),
		"templates/check.yaml":  `{{ if .Values.fail }}{{ fail (print .Values.text .Values.dsn) }}{{ end }}`,
		"templates/long.yaml":   "{apiVersion: v1, kind: ConfigMap, metadata: {name: long}, data: { {{ range until (int .Values.lines) }}line{{ . }}: a, {{ end }} } }",
	})
	w.put("Secret", "values", rig.Files{"values.yaml": "dsn: " + stored})
	values := func(text, more string) string {
		return fmt.Sprintf("valuesFrom: [{secretKeyRef: {name: values}}], values: {text: %q, password: %s, %s}", text, inline, more)
	}
	w.install("web", values("plain", ""))
	w.edit("web", "%s", values(markup, `lines: 10000, greeting: "\u202eolleh"`))
	w.ready("web")
	w.apply("held", manual, "releaseName: held, targetNamespace: "+w.newNamespace(), values(markup, ""), "dependsOn: [{name: web}]")
	w.apply("broken", values(markup, "fail: true"))
	w.reports("held", model.ReasonAwaitingApproval)
	w.reports("broken", "DeployFailed")

	_, r := w.localPage()
	w.NoError(r.Do(chromedp.EmulateViewport(360, 740)))
	web := w.pagePath("flux-v1", "web")
	for path, shown := range map[string][]string{
		"/": {markup}, "/approvals": {markup}, "/rollouts": {"Stage 2", "Needs approval"}, w.pagePath("flux-v1", "broken"): {markup},
		web: {markup, "dsn: '***'", "password: '***'", `\u202eolleh`}, web + "/diff": {markup, `\u202eolleh`}, web + "/rollback": {markup}, "/?labels=" + url.QueryEscape(markup): {"not a label selector"},
	} {
		r.open(path)
		// A long line of YAML is folded at a space.
		for _, text := range shown {
			r.sees("main", strings.Fields(text)...)
		}
		w.Equal("0", r.eval("document.querySelectorAll('main img, main script, #injected').length"), path)
		w.NotRegexp(inline+"|"+stored+"|"+base64.StdEncoding.EncodeToString([]byte(inline)), r.source(), path)
		w.Equal("360", r.eval("document.documentElement.scrollWidth"), "%s is wider than a phone", path)
		w.Equal("true", r.eval("performance.getEntriesByType('resource').every(each => each.name.startsWith(location.origin))"), path)
	}

	r.open(web + "/diff")
	r.click("details.change:not([open]) summary")
	r.sees(".diff ins", "+ line0: a", "+ line9999: a")
	w.Less(must(strconv.Atoi(r.eval("document.querySelectorAll('*').length"))), 200, "a long diff has few elements")

	background := func(dark bool) string {
		w.NoError(r.PreferDark(dark))
		return r.eval("getComputedStyle(document.body).backgroundColor")
	}
	w.NotEqual(background(false), background(true))
}

// The test writes the statuses itself, since no operator watches its namespace.
func TestTheFleetStaysCurrentAndKeepsTheReadersPlace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, privateCluster)
	report := func(name, ready, reason string) {
		w.patch("HelmRelease", name, fmt.Sprintf(`{status: {observedGeneration: 1, conditions: [{type: Ready, status: %q, reason: %s, message: it is %[2]s,
			lastTransitionTime: "2026-01-01T00:00:00Z"}]}}`, ready, reason), "status")
	}
	page, r := w.localPage()
	r.sees("#none", "No HelmReleases yet")
	for i := range 50 {
		w.apply(fmt.Sprintf("app-%02d", i))
	}
	r.sees("#state-progressing", "50")

	const place = `[document.activeElement.textContent, getSelection().toString(), Math.round(row('30').getBoundingClientRect().top)]`
	r.eval(`(window.row = n => document.querySelector('a[href$=app-' + n + ']').closest('tr')) &&
		[row('25').scrollIntoView(), row('28').querySelector('a').focus(), getSelection().selectAllChildren(row('28').querySelector('th'))]`)
	before := r.eval(place)
	w.Contains(before, "app-28,")
	report("app-49", "False", "DeployFailed")
	report("app-48", "False", "DeployFailed")
	report("app-03", "True", "Succeeded")
	w.remove("HelmRelease", "app-04")
	r.sees("#states", "49 All 2 ✕Failing", "1 ✓Ready")
	w.Equal(before, r.eval(place))
	w.Regexp(`^\S+app-48 \S+app-49 \S+app-00`, r.sees("#fleet a.name"))

	// The row that has the focus and the selection keeps them when it moves.
	report("app-28", "False", "DeployFailed")
	r.sees("#state-failing", "3")
	w.Equal(strings.Split(before, ",")[:2], strings.Split(r.eval(place), ",")[:2])

	// Unlike a keyboard, chromedp also types a key whose default the page has prevented.
	w.NoError(r.Do(chromedp.KeyEvent("/" + kb.Backspace + "app-4")))
	r.sees("#tally", "10 HelmReleases")
	w.Equal("q", r.eval("document.activeElement.name"))
	r.follow("#state-failing")
	w.Equal("?q=app-4&state=failing", r.eval("location.search"))
	w.Regexp(`^\S+app-48 \S+app-49$`, r.sees("#fleet a.name"))

	// A further tab shares the first one's stream, and takes it over when that goes.
	second := w.readerIn(must(r.NewTab()), page.URL)
	second.open(w.pagePath("flux-v1", "app-10"))
	report("app-10", "True", "Succeeded")
	second.sees("h1", "Ready")
	w.NoError(r.Do(chromedp.Navigate("about:blank")))
	w.remove("HelmRelease", "app-10")
	second.sees("main", "There is no HelmRelease", "Look for it in the fleet")
	w.Zero(page.Terminate())
	second.sees("#connection", "Connection lost")
}

func TestTheLocalPageLetsInOnlyItsUser(t *testing.T) {
	t.Parallel()
	w := newWorld(t, privateCluster)
	w.apply("web")
	page, r := w.localPage()
	used, suspend := page.Link(), w.pagePath("flux-v1", "web")+"/suspend"

	stranger := w.newReader(page.URL)
	w.Equal(http.StatusUnauthorized, must(stranger.Load(chromedp.Navigate(used))))
	w.NotContains(stranger.source(), w.ns)
	w.NotEqual(used, page.Link())
	w.Equal(http.StatusOK, must(stranger.Load(chromedp.Navigate(page.Link()))))
	firstTab, secondTab := stranger, w.readerIn(must(stranger.NewTab()), page.URL)
	secondTab.open("/")
	secondTab.follow(".account button")
	firstTab.sees("#connection", "Your session has ended")
	w.Equal(http.StatusUnauthorized, secondTab.open("/"))
	// The next session of that browser may be another person's, and the old tab gets nothing of it.
	w.Equal(http.StatusOK, must(secondTab.Load(chromedp.Navigate(page.Link()))))
	w.Equal("401", firstTab.eval("fetch('/changes?session=' + document.querySelector('main').dataset.session).then(r => r.status)"))

	request := must(http.NewRequest(http.MethodGet, page.URL, nil))
	request.Host = "rebound.example.com"
	response, err := http.DefaultClient.Do(request)
	w.NoError(err)
	defer response.Body.Close()
	w.Equal(http.StatusMisdirectedRequest, response.StatusCode)

	// Another port of this host is the same site to a browser, so the cookie comes along. Even the right token does not help it.
	uid := fmt.Sprintf("uid: %q", w.uid("HelmRelease", "web"))
	form := fmt.Sprintf(`<form method=post action=%q><input name=csrf value=%q><input name=uid value=%q><button>go</button></form>`,
		page.URL+suspend, r.eval("document.querySelector('[name=csrf]').value"), w.uid("HelmRelease", "web"))
	other := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, "<!doctype html>", form) }))
	defer other.Close()
	must(r.Load(chromedp.Navigate(other.URL)))
	w.Equal(http.StatusForbidden, r.follow("button"))

	w.Equal(http.StatusNotFound, r.open(suspend))
	w.Equal("403", r.post(suspend, uid+", csrf: 'guess'"))
	w.Equal("409", r.post(suspend, "uid: 'of-an-earlier-one'"))
	w.False(w.helmRelease("web").Spec.Suspend)
	w.Equal("200", r.post(suspend, uid))
	w.True(w.helmRelease("web").Spec.Suspend)
	w.Equal(http.StatusNotFound, r.open("/releases/flux-v1/kube-system/web"), "-n confines it")
	w.Contains(w.cli(2, "", "ui", "--listen=192.0.2.1:8080"), "not a loopback address")
}

func TestThePageMasksWhatHelmControllerHasWritten(t *testing.T) {
	t.Parallel()
	w := newWorld(t, privateCluster)
	w.put("Secret", "values", rig.Files{"values.yaml": "dsn: stored-horse-battery"})
	w.fluxCreate("web", "{chartRef: {kind: OCIRepository, name: web}, values: {password: inline-horse-battery}, valuesFrom: [{kind: Secret, name: values}]}")
	must(w.cluster.FluxReleases(w.ns).Patch(w.ctx, "web", types.MergePatchType, w.json(`{status: {observedGeneration: 1, conditions: [{type: Ready, status: "False",
		reason: InstallFailed, message: bad inline-horse-battery and stored-horse-battery, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}]}}`), metav1.PatchOptions{}, "status"))
	_, r := w.localPage()
	r.sees("#fleet", "bad *** and")
	r.follow("#fleet a.name")
	r.sees("#why", "bad *** and ***")
	w.NotContains(r.source(), "horse")
}
