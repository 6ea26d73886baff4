package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/test/rig"
)

// createSource creates a source object that the stand-in for source-controller leaves alone.
func (w *world) createSource(kind, name, spec string, args ...any) {
	w.t.Helper()
	w.create(fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: %s}, spec: {interval: 1h, %s}}", kind, name, fmt.Sprintf(spec, args...)))
}

// sourceFails waits until Ready has a reason, and a message with the given part.
func (w *world) sourceFails(name, reason, part string) {
	w.t.Helper()
	w.until(func() error {
		if message := w.fluxReason(name, "Ready", reason).Message; !strings.Contains(message, part) {
			return fmt.Errorf("%s: %q lacks %q", name, message, part)
		}
		return nil
	})
}

func (w *world) awaitChartEvent(name, reason string) {
	w.t.Helper()
	becomes(w, "there is an Event "+reason, true, func() bool {
		selector := metav1.ListOptions{FieldSelector: "involvedObject.name=" + name + ",reason=" + reason}
		return len(must(w.cluster.Core.CoreV1().Events(w.ns).List(w.ctx, selector)).Items) > 0
	})
}

func TestFluxHelmChartIsKeptAndDeleted(t *testing.T) {
	w := shared(t)
	flux, helmChart := w.in(w.newNamespace()), w.ns+"-web"
	w.fluxApply("web", "chart: {metadata: {labels: {team: shop}}, spec: {version: 0.x}}", defaults(w.ns))
	w.Equal(w.ns+"/"+helmChart, w.fluxReadyAt("web", "0.1.0").Status.HelmChart)
	w.awaitChartEvent("web", "HelmChartCreated")
	made := w.get("HelmChart", helmChart)
	w.Equal(map[string]string{"team": "shop", "helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": w.ns}, made.GetLabels())
	w.Equal("helm-controller Apply", made.GetManagedFields()[0].Manager+" "+string(made.GetManagedFields()[0].Operation))

	// An idle pass neither writes to the HelmChart nor downloads again.
	w.fluxRequest("web")
	w.Equal(made.GetResourceVersion(), w.get("HelmChart", helmChart).GetResourceVersion())
	w.Equal(1, w.sourceController().Requests(w.ns))

	w.fluxPublish("web", "1.0.0", defaults("one"))
	w.fluxPublish("web", "0.2.0")
	w.fluxReadyAt("web", "0.2.0")

	// The new values must not be released with the old artifact.
	w.fluxEdit("web", "{values: {replicas: 2}, chart: {metadata: {labels: null}, spec: {version: 1.x}}}")
	w.Equal(3, w.fluxReadyAt("web", "1.0.0").Status.History[0].Version)
	w.awaitChartEvent("web", "HelmChartConfigured")
	w.NotContains(w.get("HelmChart", helmChart).GetLabels(), "team")

	w.patch("HelmChart", helmChart, "spec: {version: 0.x}")
	becomes(w, "the version that was edited by hand", any("1.x"), func() any { return w.field("HelmChart", helmChart, "spec.version") })
	w.patch("HelmChart", helmChart, "spec: {ignoreMissingValuesFiles: true}")
	w.fluxRequest("web")
	w.Equal(3, w.fluxReady("web").Status.History[0].Version)

	flux.fluxPublish("web", "1.1.0")
	w.fluxEdit("web", "chart: {spec: {sourceRef: {namespace: "+flux.ns+"}}}")
	w.Equal(flux.ns+"/"+helmChart, w.fluxReadyAt("web", "1.1.0").Status.HelmChart)
	w.False(w.exists("HelmChart", helmChart))
	w.awaitChartEvent("web", "HelmChartDeleted")

	// One that is another HelmRelease's is neither changed nor deleted.
	flux.patch("HelmChart", helmChart, "metadata: {labels: {helm.toolkit.fluxcd.io/name: other}}")
	w.sourceFails("web", "ArtifactFailed", "belongs to the HelmRelease "+w.ns+"/other")
	w.awaitChartEvent("web", "HelmChartSyncErr")
	w.fluxEdit("web", "chart: {spec: {sourceRef: {namespace: null}}}")
	w.fluxReadyAt("web", "1.0.0")
	w.True(flux.exists("HelmChart", helmChart))

	w.fluxDelete("web")
	w.False(w.exists("HelmChart", helmChart))
}

func TestFluxHelmChartThatChangesAsItIsDeleted(t *testing.T) {
	w := private(t, "--apis=flux-v2")
	proxy := w.throughProxy()
	w.start()
	for name, change := range map[string]struct {
		label string
		stays bool
	}{
		"touched": {label: "team"},
		"taken":   {label: "helm.toolkit.fluxcd.io/name", stays: true},
	} {
		helmChart := w.ns + "-" + name
		w.fluxApply(name, "")
		w.fluxReady(name)
		var arrived atomic.Bool
		changed := make(chan struct{})
		hold := sync.OnceFunc(func() {
			arrived.Store(true)
			select {
			case <-changed:
			case <-t.Context().Done():
			}
		})
		proxy.Judge(func(r *http.Request) rig.Fate {
			if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "/helmcharts/"+helmChart) {
				hold()
			}
			return rig.Forward
		})
		w.NoError(w.cluster.FluxReleases(w.ns).Delete(w.ctx, name, metav1.DeleteOptions{}))
		becomes(w, "the deletion of the HelmChart has been sent", true, arrived.Load)
		w.patch("HelmChart", helmChart, "metadata: {labels: {"+change.label+": other}}")
		close(changed)
		becomes(w, "the HelmReleases", 0, func() int { return len(must(w.cluster.FluxReleases(w.ns).List(w.ctx, metav1.ListOptions{})).Items) })
		w.Equal(change.stays, w.exists("HelmChart", helmChart), name)
	}
}

func TestFluxChartRefAndValues(t *testing.T) {
	w := shared(t)
	sources := w.sourceController()
	w.fluxApply("web", "")
	w.fluxReady("web")
	w.fluxEdit("web", "{chart: null, chartRef: {kind: OCIRepository, name: app}}")
	w.sourceFails("web", "ArtifactFailed", "OCIRepository "+w.ns+"/app does not exist")
	w.False(w.exists("HelmChart", w.ns+"-web"))
	w.createSource("OCIRepository", "app", "url: 'oci://127.0.0.1:1/app'")
	w.sourceFails("web", "SourceNotReady", "latest generation")

	sources.Intercept(w.ns, func(rw http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(rw, r) })
	artifact := w.fluxPublishAs("OCIRepository", "app", "0.1.0", rig.Files{"values.yaml": "{image: a, replicas: 1, greeting: " + w.ns + "}", "templates/version.yaml": `
{apiVersion: v1, kind: ConfigMap, metadata: {name: version}, data: {version: "{{ .Chart.Version }}", port: "{{ .Values.port }}"}}`})
	w.sourceFails("web", "ArtifactFailed", "not there yet")
	sources.Intercept(w.ns, nil)
	_, digest, _ := strings.Cut(artifact.Revision, "@")
	version := "0.1.0+" + strings.TrimPrefix(digest, "sha256:")[:12]
	hr := w.fluxReadyAt("web", version)
	w.Equal([]string{digest, ""}, []string{hr.Status.History[0].OCIDigest, hr.Status.HelmChart})
	w.Equal(version, w.field("ConfigMap", "version", "data.version"))

	// The last artifact serves while its registry and source-controller are down.
	w.NoError(sources.SetStatus(w.ctx, "OCIRepository", w.ns, "app",
		"conditions: [{type: Ready, status: 'False', reason: Failed, message: down, lastTransitionTime: '2026-01-01T00:00:00Z'}]"))
	sources.Intercept(w.ns, func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) { rw.WriteHeader(http.StatusBadGateway) })
	w.fluxEdit("web", `valuesFrom: [{kind: ConfigMap, name: none, optional: true}, {kind: Secret, name: values},
  {kind: Secret, name: values, valuesKey: port, targetPath: port}]`)
	w.sourceFails("web", "ValuesError", "Secret "+w.ns+"/values")
	w.put("Secret", "values", rig.Files{"values.yaml": "greeting: from-the-secret", "port": "10000000"})
	w.greets("web", "from-the-secret")
	revision := w.fluxReady("web").Status.History[0].Version
	w.Equal("10000000", w.field("ConfigMap", "version", "data.port"))
	w.fluxRequest("web")
	w.Equal(revision, w.fluxReady("web").Status.History[0].Version)

	w.put("Secret", "values", rig.Files{"values.yaml": "replicas: not-for-the-status"})
	w.sourceFails("web", "UpgradeFailed", "")
	w.NotContains(fmt.Sprint(w.fluxGet("web").Status.Conditions), "not-for-the-status")

	w.NoError(sources.SetStatus(w.ctx, "OCIRepository", w.ns, "app", "artifact: {revision: '9.0.0@"+digest+"'}"))
	sources.Intercept(w.ns, nil)
	w.sourceFails("web", "ChartMutateError", "the tag 9.0.0 holds version 0.1.0")
}

func TestFluxSourcesFetchedDirectly(t *testing.T) {
	w := private(t, "--apis=flux-v2", "--flux-sources=direct").raced().start()
	// The operator does not watch this namespace.
	flux := w.in(w.newNamespace())

	w.createSource("GitRepository", "git", "url: %q, recurseSubmodules: true", w.repo.URL)
	w.fluxCreate("git", "chart: {spec: {chart: ./"+chartPath+", reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: git}}}")

	repo := w.newChartRepo("repository-password")
	repo.StartTLS()
	repo.publish(sample("1.0.0").With(rig.Files{"prod.yaml": "greeting: prod"}))
	flux.put("Secret", "login", rig.Files{"username": "user", "password": "repository-password"})
	flux.put("Secret", "ca", rig.Files{"ca.crt": string(rig.CertificateOf(repo.Server))})
	flux.createSource("HelmRepository", "repo", "url: %q, secretRef: {name: login}, certSecretRef: {name: ca}", repo.URL)
	flux.createSource("HelmChart", "chart", "chart: hello, valuesFiles: [values.yaml, prod.yaml], sourceRef: {kind: HelmRepository, name: repo}")
	w.fluxCreate("repo", "chartRef: {kind: HelmChart, name: chart, namespace: "+flux.ns+"}")

	registry := w.newRegistry("", "")
	registry.Start()
	push := func(chart rig.Files) (suffix string) {
		result := must(w.cluster.Command(must(rig.Program("helm")), "", "push", registry.pack(chart), registry.oci(), "--plain-http"))
		_, digest, found := strings.Cut(result.Stdout+result.Stderr, "Digest: sha256:")
		w.True(found, result.Stderr)
		return "+" + digest[:12]
	}
	first, _ := push(sample("1.0.0")), push(sample("1.1.0"))
	w.createSource("OCIRepository", "oci", `url: %s/hello, ref: {semver: 1.x, semverFilter: '^1\.0'}`, registry.oci())
	w.fluxCreate("oci", "chartRef: {kind: OCIRepository, name: oci}")

	w.Contains(w.fluxReason("git", "Stalled", "InvalidSpec").Message, "spec.recurseSubmodules")
	w.patch("GitRepository", "git", "spec: {recurseSubmodules: null}")
	w.fluxReadyAt("git", "0.1.0+"+w.first[:12])
	w.False(w.exists("HelmChart", w.ns+"-git"))
	commit := w.commit(defaults("second"))
	w.patch("GitRepository", "git", "metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}")
	w.fluxReadyAt("git", "0.1.0+"+commit[:12])

	w.fluxReadyAt("repo", "1.0.0+1")
	w.Equal("prod", w.greeting("repo"))

	w.fluxReadyAt("oci", "1.0.0"+first)
	w.patch("OCIRepository", "oci", "spec: {interval: 1s, ref: {semver: null, tag: 1.0.0}}")
	w.fluxRequest("oci")
	moved := "1.0.0" + push(sample("1.0.0").With(defaults("moved")))
	w.fluxReadyAt("oci", moved)

	// After a restart in an outage, a release is ready until its source asks for another chart.
	w.NoError(stopCleanly(w.operator))
	registry.status.Store(http.StatusServiceUnavailable)
	w.start().fluxRequest("oci")
	w.NoError(isFluxReady(w.fluxGet("oci")))
	w.Equal(moved, w.fluxGet("oci").Status.LastAttemptedRevision)
	w.awaitChartEvent("oci", "ArtifactFailed")
	w.patch("OCIRepository", "oci", "spec: {ref: {tag: 1.1.0}}")
	w.sourceFails("oci", "ArtifactFailed", "503")
}

func TestFluxSourcesThatCannotBeWatched(t *testing.T) {
	w := private(t, "--apis=flux-v2", "--feature-gates=ExternalArtifact=true", "--status-update-interval=200ms").start()
	flux := w.in(w.newNamespace())
	flux.fluxPublish("web", "0.1.0")
	w.fluxCreate("web", "chart: {spec: {chart: hello, sourceRef: {kind: HelmRepository, name: web, namespace: "+flux.ns+"}}}")
	artifact := w.fluxPublishAs("ExternalArtifact", "built", "0.3.0")
	w.fluxCreate("built", "chartRef: {kind: ExternalArtifact, name: built}")
	w.fluxReadyAt("web", "0.1.0")
	flux.fluxPublish("web", "0.2.0")
	w.fluxReadyAt("web", "0.2.0")
	w.fluxReadyAt("built", "0.3.0+"+strings.TrimPrefix(artifact.Revision, "sha256:")[:12])

	// A suspended HelmRelease leaves its HelmChart behind.
	w.fluxEdit("web", "suspend: true")
	w.fluxDelete("web")
	w.True(flux.exists("HelmChart", w.ns+"-web"))
}
