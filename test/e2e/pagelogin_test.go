package e2e

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/go-kit/log"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/ui/cli"
	"github.com/helmoperator/helm-operator/internal/ui/web"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/test/oidcprovider"
	"github.com/helmoperator/helm-operator/test/rig"
)

// sharedPage is the page as the operator serves it with --ui-listen. It runs in the test's process, so that
// the test can move its clock and see its requests.
type sharedPage struct {
	w        *world
	url      string
	provider *oidcprovider.Provider
	clock    *aheadClock

	mu sync.Mutex
	// requests has the path of each one to the API server, by the user that it was made as.
	requests map[string][]string
}

// aheadClock is the real one, but for the time that a test has added.
type aheadClock struct {
	clock.RealClock
	by atomic.Int64
}

func (c *aheadClock) Now() time.Time { return time.Now().Add(time.Duration(c.by.Load())) }

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (w *world) newProvider() *oidcprovider.Provider {
	provider := must(oidcprovider.Start())
	w.t.Cleanup(func() { w.NoError(provider.Server.Close()) })
	return provider
}

func (w *world) sharedPage() *sharedPage {
	server := httptest.NewUnstartedServer(nil)
	p := &sharedPage{w: w, url: "http://" + server.Listener.Addr().String(), provider: w.newProvider(), clock: &aheadClock{}, requests: map[string][]string{}}
	config := rest.CopyConfig(w.cluster.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripperFunc(func(r *http.Request) (*http.Response, error) {
			p.mu.Lock()
			user := r.Header.Get("Impersonate-User")
			p.requests[user] = append(p.requests[user], r.URL.Path)
			p.mu.Unlock()
			return next.RoundTrip(r)
		})
	})
	server.Config.Handler = must(web.NewWithOIDC(w.ctx, web.Options{
		Config: config, APIs: view.APIs(), CommandLine: cli.CommandLine, SessionLifetime: time.Hour, Logger: log.NewNopLogger(), Clock: p.clock,
		Operator: chartsync.Config{ChartClaimScope: "release", GitDefaultRef: "master", GitTimeout: rig.Patience},
	}, web.OIDC{
		URL: must(url.Parse(p.url)), Issuer: p.provider.Issuer(), ClientID: p.provider.ClientID, ClientSecret: p.provider.ClientSecret, Scopes: []string{"email", "groups"},
		Client: http.DefaultClient, SessionKey: []byte(uniqueName()), Claims: web.ClaimMapping{UserClaim: "email", GroupsClaim: "groups", Prefix: "oidc:"},
	}))
	server.Start()
	w.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Config.Close()
	})
	return p
}

// signIn opens a path in a new browser profile, by way of the provider.
func (p *sharedPage) signIn(path, email string, groups ...string) *reader {
	p.w.t.Helper()
	r := p.w.newReader(p.url)
	p.w.NoError(p.provider.As(email, groups, func() error {
		_, err := r.Load(chromedp.Navigate(p.url + path))
		return err
	}))
	return r
}

// allow binds a group of the provider to a new role in the world's namespace.
func (w *world) allow(role, group string, rules ...string) {
	w.t.Helper()
	w.create(fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %s}, rules: [%s]}", role, strings.Join(rules, ", ")))
	w.create(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s}, roleRef: {kind: Role, name: %[1]s},
		subjects: [{kind: Group, name: "oidc:%s"}]}`, role, group))
}

const (
	mayList    = "{apiGroups: [helm.fluxcd.io], resources: [helmreleases], verbs: [get, list, watch]}"
	mayPatch   = "{apiGroups: [helm.fluxcd.io], resources: [helmreleases], verbs: [patch]}"
	mayReadAll = "{apiGroups: ['*'], resources: ['*'], verbs: [get, list, watch]}"
)

func TestEachUserOfThePageHasOnlyTheirOwnRights(t *testing.T) {
	w := shared(t)
	hidden, viewers, approvers := w.in(w.newNamespace()), uniqueName(), uniqueName()
	w.allow("viewer", viewers, mayList)
	w.allow("approver", approvers, mayReadAll, mayPatch)
	w.create("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer}, roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: deployer}]}")
	hidden.install("vault")
	hidden.apply("ledger", manual)
	w.install("web", "serviceAccountName: deployer", "dependsOn: [{name: vault, namespace: "+hidden.ns+"}]")
	w.edit("web", "%s, values: {greeting: second}", manual)
	plan := w.planned("web").ID
	hidden.planned("ledger")
	page, web := w.sharedPage(), w.pagePath("flux-v1", "web")

	// No name in a token leads to one of Kubernetes' own.
	impostor := page.signIn("/", "system:admin", "system:masters")
	impostor.sees("body", "oidc:system:admin", "You may not list any HelmReleases")
	w.Equal(http.StatusForbidden, impostor.open(web))
	impostor.sees("main", "You lack the right", "cannot get resource")

	viewer := page.signIn(web, "viewer@example.com", viewers)
	viewer.sees("#why-disabled", "the right to patch helmreleases.helm.fluxcd.io in namespace "+w.ns)
	w.Equal("4 of 4", viewer.eval("['.actions :disabled', '.actions button'].map(each => document.querySelectorAll(each).length).join(' of ')"))
	viewer.sees("main", "the right to list Secrets", "You may not read the Events")
	w.Equal("403", viewer.post(web+"/approve", fmt.Sprintf("uid: %q, plan: %q", w.uid("HelmRelease", "web"), plan)))
	for path, shown := range map[string]string{"/": "1 HelmRelease, and 1 needs", "/approvals": "The diff cannot be shown", "/rollouts": "1 missing or hidden", web: "Needs approval"} {
		viewer.open(path)
		viewer.sees("main", shown)
		w.Equal("1", viewer.sees("#waiting"))
		w.NotRegexp(hidden.ns+"|vault|ledger", viewer.source(), path)
	}
	w.Equal(http.StatusForbidden, viewer.open(hidden.pagePath("flux-v1", "vault")))
	w.Equal(http.StatusForbidden, viewer.open(hidden.pagePath("flux-v1", "no-such-name")), "the answer does not tell what exists")

	// The stream has the user's own changes, and none of the others that came before.
	viewer.open("/")
	viewer.eval(`(window.streamed = '', fetch('/changes').then(r => {
		r.body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({write(text) { streamed += text }})).catch(() => {})
	}))`)
	hidden.request("ledger")
	w.apply("later", "suspend: true")
	becomes(w, "the stream names the new HelmRelease", true, func() bool { return strings.Contains(viewer.eval("streamed"), "/later") })
	w.NotContains(viewer.eval("streamed"), hidden.ns)

	approver := page.signIn("/approvals", "approver@example.com", approvers)
	approver.sees(".plan", "greeting: second", "planned with your rights")
	approver.follow(".decision button")
	approver.sees("#revision-2", "deployed", "approved by oidc:approver@example.com")

	// A remote cluster's plan has the operator's id, although its reader cannot read what the id of a cluster comes from.
	far := w.remote()
	w.putKubeConfig("far", far.cluster.Kubeconfig)
	w.apply("far", through("far"), manual)
	w.planned("far")
	approver.open(w.pagePath("flux-v1", "far") + "/approve")
	approver.sees(".plan .diff ins", "greeting: hello")

	// A watch outlives the right to it, and the page does not.
	w.remove("RoleBinding", "viewer")
	w.until(func() error {
		w.request("later")
		if text, _ := viewer.Text("#forbidden"); text == "" {
			return errors.New("the viewer still sees the fleet")
		}
		return nil
	})

	page.clock.by.Store(int64(time.Hour))
	w.Equal("401", approver.post(web+"/suspend", fmt.Sprintf("uid: %q", w.uid("HelmRelease", "web"))))
	w.request("web")
	approver.sees("#connection", "Your session has ended")

	page.mu.Lock()
	defer page.mu.Unlock()
	w.ElementsMatch([]string{"", "oidc:system:admin", "oidc:viewer@example.com", "oidc:approver@example.com"}, slices.Collect(maps.Keys(page.requests)))
	w.Equal([]string{"/api/v1/namespaces"}, slices.Compact(page.requests[""]), "what the operator reads as itself")
}

func TestASignInCountsOnlyInTheBrowserThatBeganIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, privateCluster)
	page := w.sharedPage()
	get := func(client *http.Client, address string) (status int, location string) {
		response, err := client.Get(address)
		w.NoError(err)
		defer response.Body.Close()
		return response.StatusCode, response.Header.Get("Location")
	}
	newClient := func() *http.Client {
		return &http.Client{Jar: must(cookiejar.New(nil)), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
	// callback begins a sign-in, and has the provider answer it. edit changes the request to the provider.
	callback := func(client *http.Client, path string, edit *strings.Replacer) string {
		_, atProvider := get(client, page.url+path)
		_, back := get(client, edit.Replace(atProvider))
		return back
	}
	asIs := strings.NewReplacer()

	victim, attacker := newClient(), newClient()
	status, _ := get(victim, callback(attacker, "/", asIs))
	w.Equal(http.StatusBadRequest, status)
	for _, edit := range []*strings.Replacer{strings.NewReplacer("nonce=", "nonce=X"), strings.NewReplacer("code_challenge=", "code_challenge=X")} {
		status, _ = get(victim, callback(victim, "/", edit))
		w.Equal(http.StatusBadGateway, status)
	}

	_, next := get(victim, callback(victim, "/%2Felsewhere.example.com?q=a", asIs))
	w.Equal(page.url+"/%2Felsewhere.example.com?q=a", next)
	status, _ = get(victim, page.url)
	w.Equal(http.StatusOK, status)

	var groups []string
	for range 300 {
		groups = append(groups, uniqueName())
	}
	_, err := page.provider.Client(page.url, "busy@example.com", groups...)
	w.ErrorContains(err, "403")
}
