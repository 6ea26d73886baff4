package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestValuesMergeAsWithHelm(t *testing.T) {
	w := shared(t)
	server, other := w.chartRepo(), w.in(w.newNamespace())
	var helmFlags []string
	layer := func(name string) string {
		text := fmt.Sprintf("{greeting: %s, deep: {%[1]s: 1, last: %[1]s, large: 12345678, octal: 010, switch: on}, list: [%[1]s], dropped: null}", name)
		w.NoError(rig.Files{name: text}.Write(server.dir))
		helmFlags = append(helmFlags, "--values="+filepath.Join(server.dir, name))
		return text
	}
	w.put("Secret", "deprecated", rig.Files{"values.yaml": layer("deprecated")})
	other.put("ConfigMap", "shared", rig.Files{"other.yaml": layer("configmap")})
	w.put("Secret", "secret", rig.Files{"values.yaml": layer("secret"), "token": "007, {literal}\n"})
	layer("url")
	w.commit(rig.Files{
		"envs/ignored.yaml": layer("ignored"), ".helmignore": "envs/", "values.yaml": rig.SampleChart()["values.yaml"] + "dropped: default\n",
		"templates/all.yaml": template("ConfigMap", "all", "data: {values: {{ .Values | toJson | quote }} }"),
	})
	w.commitAt("", rig.Files{"outside.yaml": layer("outside")})

	w.install("web", fmt.Sprintf(`valueFileSecrets: [{name: deprecated}], values: {deep: {last: inline}}, valuesFrom: [
		{configMapKeyRef: {name: shared, namespace: %s, key: other.yaml}}, {secretKeyRef: {name: secret}}, {externalSourceRef: {url: %q}},
		{chartFileRef: {path: envs/ignored.yaml}}, {chartFileRef: {path: ../../outside.yaml}},
		{secretKeyRef: {name: secret, key: token}, targetPath: deep.token}]`, other.ns, server.URL+"/url"))
	helmFlags = append(helmFlags, "--set=deep.last=inline", "--set-literal=deep.token=007, {literal}\n")
	w.Equal(strings.TrimSpace(w.helm(append([]string{"template", "web", w.chartDir()}, helmFlags...)...)), strings.TrimSpace(w.helm("get", "manifest", "web")))
	w.Equal("outside", w.greeting("web"))

	w.commitAt("", rig.Files{"outside.yaml": "greeting: committed"})
	w.released("web", w.push(nil))
	w.Equal("committed", w.greeting("web"))
}

func TestMissingValuesFailAndCreatingThemRecovers(t *testing.T) {
	for kind, field := range map[string]string{"ConfigMap": "configMapKeyRef", "Secret": "secretKeyRef"} {
		t.Run(kind, func(t *testing.T) {
			w := shared(t)
			other := w.in(w.newNamespace())
			w.apply("web", fmt.Sprintf("valuesFrom: [{%s: {name: own}}, {%[1]s: {name: far, namespace: %s}}, {%[1]s: {name: extra, optional: true}}]", field, other.ns))
			hr := w.reports("web", "Failed", kind+" "+w.ns+"/own, key values.yaml: not found")
			w.Equal("ChartFetched=True Ready=False Reconciling=True Released=False", conditions(hr))
			w.put(kind, "own", rig.Files{"values.yml": ""})
			w.reports("web", "Failed", "no such key (keys: values.yml)")
			w.put(kind, "own", rig.Files{"values.yaml": "greeting: own"})
			w.reports("web", "Failed", kind+" "+other.ns+"/far")
			other.put(kind, "far", rig.Files{"values.yaml": "# nothing yet"})
			w.greets("web", "own")

			// No tick and no retry is due, so each of these is the watch's doing.
			w.ready("web")
			other.put(kind, "far", rig.Files{"values.yaml": "greeting: far"})
			w.greets("web", "far")
			w.put(kind, "extra", rig.Files{"values.yaml": "greeting: extra"})
			w.greets("web", "extra")
			w.remove(kind, "extra")
			w.greets("web", "far")
			w.put(kind, "own", rig.Files{"unused": "changed"})
			w.idlePasses("web")
			w.Len(w.records("web"), 4)
		})
	}
}

func TestBadValuesURLOrChartFileFailsAndOptionalRecovers(t *testing.T) {
	w := shared(t)
	server := w.chartRepo()
	server.publish(sample("1.0.0").With(rig.Files{"prod.yaml": "greeting: packaged"}))
	w.install("web")
	for _, source := range []string{fmt.Sprintf("externalSourceRef: {url: %q", server.URL+"/absent"), "chartFileRef: {path: absent.yaml"} {
		w.edit("web", "valuesFrom: [{%s}}]", source)
		w.reports("web", "Failed", "values from", "absent")
		w.edit("web", "valuesFrom: [{%s, optional: true}}]", source)
		w.ready("web")
	}
	w.NoError(os.Symlink("/etc/hostname", filepath.Join(w.chartDir(), "..", "link.yaml")))
	w.commit(nil)
	for source, cause := range map[string]string{
		"externalSourceRef: {url: 'file:///etc/hostname'": "must start with https://",
		"chartFileRef: {path: ../../../etc/hostname":      "leads out of the repository",
		"chartFileRef: {path: ../link.yaml":               "leads out of the repository",
	} {
		w.edit("web", "valuesFrom: [{%s, optional: true}}]", source)
		w.reports("web", "Failed", cause)
	}
	w.Equal("1:deployed", w.history("web"))

	w.edit("web", "%s, valuesFrom: [{chartFileRef: {path: ./prod.yaml}}, {chartFileRef: {path: absent, optional: true}}]", fromRepository(server.URL, "1.0.0"))
	w.greets("web", "packaged")
}

func TestOptionalDoesNotHideAnOutage(t *testing.T) {
	w := private(t, "--git-timeout=3s")
	proxy, server := w.throughProxy(), w.chartRepo()
	w.NoError(rig.Files{"values.yaml": "greeting: remote", "large.yaml": strings.Repeat("#\n", 2<<20)}.Write(server.dir))
	w.put("Secret", "optional", rig.Files{"values.yaml": "replicas: 2"})
	sources := func(url string) string {
		return fmt.Sprintf("valuesFrom: [{secretKeyRef: {name: optional, optional: true}}, {externalSourceRef: {url: %q, optional: true}}]", url)
	}
	good := sources(server.URL + "/values.yaml?signature=hunter2")
	w.start().install("web", good)

	server.status.Store(http.StatusInternalServerError)
	w.request("web")
	w.NotContains(fmt.Sprint(w.reports("web", "Failed", "500 Internal Server Error").Status), "hunter2")
	server.status.Store(0)
	w.edit("web", "%s", sources(server.URL+"/large.yaml"))
	w.reports("web", "Failed", "larger than the limit of 2 MiB")
	w.git.Intercept(func(rw http.ResponseWriter, r *http.Request, git http.Handler) {
		if r.URL.Path == "/silent" {
			git = http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { rig.Stall(rw, r, nil) })
		}
		git.ServeHTTP(rw, r)
	})
	w.edit("web", "%s", sources(w.git.URL+"/silent"))
	w.reports("web", "Failed", "the server sent nothing for 3s")

	proxy.Judge(func(r *http.Request) rig.Fate {
		if strings.HasSuffix(r.URL.Path, "/secrets/optional") {
			return rig.Refuse
		}
		return rig.Forward
	})
	w.edit("web", "%s", good)
	w.reports("web", "Failed", "Secret "+w.ns+"/optional", "unable to handle the request")
	proxy.Judge(nil)
	w.ready("web")
	w.Equal("1:deployed", w.history("web"))
}

func TestOnlyTheSecretsInUseAreRead(t *testing.T) {
	w := private(t, "--charts-sync-interval=100ms")
	proxy := w.throughProxy()
	var (
		mu    sync.Mutex
		whole []string
	)
	proxy.Judge(func(r *http.Request) rig.Fate {
		mu.Lock()
		defer mu.Unlock()
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/secrets") && !strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata") {
			whole = append(whole, filepath.Base(r.URL.Path))
		}
		return rig.Forward
	})
	w.put("Secret", "unrelated", rig.Files{"key": "x"})
	w.put("Secret", "used", rig.Files{"values.yaml": "greeting: secret"})
	for _, name := range []string{"a", "b"} {
		w.apply(name, "valuesFrom: [{secretKeyRef: {name: used}}]")
	}
	w.start().ready("a")
	w.ready("b")
	w.idlePasses("a")
	mu.Lock()
	defer mu.Unlock()
	w.Equal([]string{"used"}, whole)
}

func TestChangedValuesEndAWait(t *testing.T) {
	w := shared(t)
	w.put("ConfigMap", "settings", rig.Files{"values.yaml": "image: missing"})
	w.apply("web", "wait: true, timeout: 3600, valuesFrom: [{configMapKeyRef: {name: settings}}]")
	becomes(w, "the Deployment exists", true, func() bool { return w.exists("Deployment", "web") })
	w.put("ConfigMap", "settings", rig.Files{"values.yaml": "image: present"})
	w.ready("web")
}

func TestValuesAsPeopleSaveThem(t *testing.T) {
	w := shared(t)
	// PowerShell's > writes this.
	var wide strings.Builder
	wide.WriteString("\xff\xfe")
	for _, letter := range "---\r\ngreeting: wide\r\n" {
		wide.WriteString(string(letter) + "\x00")
	}
	dir := t.TempDir()
	w.NoError(rig.Files{"values.yaml": wide.String()}.Write(dir))
	w.kubectl("create", "configmap", "wide", "--from-file="+dir)
	w.install("web", "valuesFrom: [{configMapKeyRef: {name: wide}}, {secretKeyRef: {name: secret, optional: true}}]")
	w.Equal("wide", w.greeting("web"))

	first, second := "first-"+rand.Text(), "second-"+rand.Text()
	w.put("Secret", "secret", rig.Files{"values.yaml": "a: 1\ngreeting: *" + first})
	w.reports("web", "Failed", "values from Secret "+w.ns+"/secret, key values.yaml: line 2")
	for _, value := range []string{first, second} {
		w.put("Secret", "secret", rig.Files{"values.yaml": "greeting: " + value})
		w.greets("web", value)
	}
	w.push(rig.Files{"templates/fail.yaml": "{{ fail .Values.greeting }}"})
	w.reports("web", "DeployFailed", ": ***")
	seen := w.operator.Log() + w.kubectl("get", "events", "-o", "yaml")
	w.False(strings.Contains(seen, first) || strings.Contains(seen, second))
}

func TestValuesSchema(t *testing.T) {
	w := shared(t)
	server := w.chartRepo()
	w.NoError(rig.Files{"count.json": `{"type": "integer", "maximum": 3}`}.Write(server.dir))
	schema := func(ref string) rig.Files {
		return rig.Files{"values.schema.json": fmt.Sprintf(`{"properties": {"replicas": {"$ref": %q}}}`, ref)}
	}
	w.commit(schema(server.URL + "/count.json"))
	w.install("web")
	w.edit("web", "values: {replicas: 4}")
	w.reports("web", "DeployFailed", "values.schema.json of hello: at '/replicas': maximum")
	w.push(schema("file://" + filepath.Join(server.dir, "count.json")))
	w.reports("web", "DeployFailed", "may refer only to itself and to http(s) URLs")
	w.Equal("1:deployed", w.history("web"))
}
