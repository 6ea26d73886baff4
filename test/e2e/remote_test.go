package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/rig"
)

// remote returns the world's namespace in the other control plane, where no operator watches it.
func (w *world) remote() *world {
	other := *w
	other.cluster = privateCluster
	if w.cluster == privateCluster {
		other.cluster = sharedCluster
	}
	other.create("{apiVersion: v1, kind: Namespace, metadata: {name: " + w.ns + "}}")
	return &other
}

// putKubeConfig copies a kubeconfig into a Secret.
func (w *world) putKubeConfig(secret, file string) {
	w.t.Helper()
	content, err := os.ReadFile(file)
	w.NoError(err)
	w.put("Secret", secret, rig.Files{"value": string(content)})
}

// tenantKubeConfig returns the file of a kubeconfig with rights in the world's namespace only.
func (w *world) tenantKubeConfig() string {
	w.tenant().create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}")
	config, file := rest.CopyConfig(w.cluster.Config), filepath.Join(w.t.TempDir(), "kubeconfig")
	config.BearerToken = strings.TrimSpace(w.kubectl("create", "token", "deployer"))
	w.NoError(rig.WriteKubeconfig(file, config))
	return file
}

func (w *world) startProxy() *rig.Proxy {
	proxy, err := w.cluster.StartProxy(w.t.TempDir())
	w.NoError(err)
	w.t.Cleanup(proxy.Stop)
	return proxy
}

func through(secret string) string { return "kubeConfig: {secretRef: {name: " + secret + "}}" }

func TestOneReleaseNameRunsInTwoClusters(t *testing.T) {
	w := shared(t)
	far := w.remote()
	proxy := far.startProxy()
	var requests, watching atomic.Int64
	proxy.Judge(func(r *http.Request) rig.Fate {
		if r.URL.Query().Get("watch") != "true" {
			requests.Add(1)
			return rig.Forward
		}
		watching.Add(1)
		go func() {
			<-r.Context().Done()
			watching.Add(-1)
		}()
		return rig.Forward
	})
	crdName, crd := w.crd("Widget")
	w.putKubeConfig("far", proxy.Kubeconfig)
	w.put("ConfigMap", "values", rig.Files{"values.yaml": "greeting: far"})
	w.fluxApply("here", "releaseName: web", rig.Files{"templates/crd.yaml": crd})
	w.fluxApply("there", "{releaseName: web, driftDetection: {mode: enabled}, valuesFrom: [{kind: ConfigMap, name: values}], "+through("far")+"}", rig.Files{"templates/crd.yaml": crd})
	w.fluxReady("here")
	w.fluxReady("there")
	w.Contains(w.fluxReason("there", "RemoteCluster", "Installed").Message, "in cluster ")
	w.Equal([]string{"hello", "far"}, []string{w.greeting("web"), far.greeting("web")})
	w.True(w.exists("CustomResourceDefinition", crdName) && far.exists("CustomResourceDefinition", crdName))

	w.put("ConfigMap", "values", rig.Files{"values.yaml": "greeting: farther"})
	far.historyBecomes("web", "1:superseded 2:deployed")
	w.fluxReady("there")
	far.editAs("someone", "configmap/web", "{data: {greeting: drifted}}")
	far.greets("web", "farther")
	w.Equal("1:deployed", w.history("web"))

	w.until(func() error {
		requests.Store(0)
		w.fluxRequest("there")
		if count := requests.Load(); count > 0 {
			return fmt.Errorf("an idle pass made %d requests", count)
		}
		return nil
	})

	// Other kubeconfigs for the same two clusters. The last may not even read which cluster it leads to.
	w.putKubeConfig("direct", far.cluster.Kubeconfig)
	w.putKubeConfig("own", w.cluster.Kubeconfig)
	w.putKubeConfig("tenant", far.tenantKubeConfig())
	for secret, holder := range map[string]string{"direct": "there", "own": "here", "tenant": "there"} {
		w.apply(secret, "releaseName: web", through(secret))
		w.reports(secret, model.ReasonReleaseClaimConflict, w.ns+"/"+holder+" of helm.toolkit.fluxcd.io")
		w.delete(secret)
	}
	w.Equal("1:superseded 2:deployed", far.history("web"))

	w.fluxDelete("there")
	w.Empty(far.history("web"))
	w.False(far.exists("ConfigMap", "web"))
	w.Equal("hello", w.greeting("web"))
	becomes(w, "open watches", 0, watching.Load)
	w.claimsBecome("chart:here release:here")
}

func TestAKubeConfigThatLeadsElsewhereDeletesNothing(t *testing.T) {
	w := shared(t)
	far := w.remote()
	w.apply("web", through("target"), "deletionPolicy: Uninstall")
	w.reports("web", model.ReasonClusterUnreachable, "Secret "+w.ns+"/target: not found")
	w.putKubeConfig("target", far.tenantKubeConfig())
	w.NotEmpty(w.ready("web").Status.ReleaseCluster)
	w.Equal([]string{"", "1:deployed"}, []string{w.history("web"), far.history("web")})

	w.putKubeConfig("target", w.cluster.Kubeconfig)
	w.event("web", "Warning", model.EventOrphaned, "now leads to the operator's own cluster")
	becomes(w, "the cluster in the status", "", func() string { return w.helmRelease("web").Status.ReleaseCluster })
	w.historyBecomes("web", "1:deployed")
	w.ready("web")
	w.Equal("1:deployed", far.history("web"))
	w.claimsBecome("chart:web release:web")

	// The release over there names this HelmRelease too, but it is not the one that its status names.
	w.edit("web", "suspend: true")
	w.reports("web", model.ReasonSuspended)
	w.putKubeConfig("target", far.cluster.Kubeconfig)
	w.until(func() error {
		if !strings.Contains(w.claims(), "release:web release:web") {
			return fmt.Errorf("the claims are %s", w.claims())
		}
		return nil
	})
	w.delete("web")
	w.event("web", "Warning", model.EventOrphaned, "was left in place, because it is in the operator's own cluster")
	w.Equal([]string{"1:deployed", "1:deployed"}, []string{w.history("web"), far.history("web")})

	w.fluxApply("flux", through("target"))
	w.fluxReady("flux")
	w.remove("Secret", "target")
	w.fluxReason("flux", "Ready", model.ReasonClusterUnreachable)
	w.fluxDelete("flux")
	w.fluxOrphaned("flux", "kubeconfig of its cluster, does not exist")
	w.Equal("1:deployed", far.history("flux"))
	w.claimsBecome("")
}

func TestAClusterThatHangsHoldsUpNoOther(t *testing.T) {
	w := private(t, "--workers=1").raced().start()
	far := w.remote()
	var hanging atomic.Int64
	hangIf := func(hangs func(*http.Request) bool) func(*http.Request) rig.Fate {
		return func(r *http.Request) rig.Fate {
			if !hangs(r) {
				return rig.Forward
			}
			hanging.Add(1)
			defer hanging.Add(-1)
			select {
			case <-r.Context().Done():
			case <-w.ctx.Done():
			}
			return rig.Refuse
		}
	}
	silent, stuck := far.startProxy(), far.startProxy()
	silent.Judge(hangIf(func(*http.Request) bool { return true }))
	stuck.Judge(hangIf(func(r *http.Request) bool { return r.Method == http.MethodPost }))
	w.putKubeConfig("silent", silent.Kubeconfig)
	w.putKubeConfig("stuck", stuck.Kubeconfig)
	w.putKubeConfig("healthy", far.cluster.Kubeconfig)
	w.apply("silent", through("silent"))
	w.apply("stuck", through("stuck"))
	becomes(w, "requests that hang", 2, hanging.Load)

	w.install("local")
	w.install("healthy", through("healthy"))
	w.Positive(hanging.Load())
	w.reports("silent", model.ReasonClusterUnreachable, "has not answered in 10s")

	w.putKubeConfig("silent", far.cluster.Kubeconfig)
	w.ready("silent")
	stuck.Stop()
	w.reports("stuck", model.ReasonClusterUnreachable)
	w.edit("stuck", "deletionPolicy: Orphan")
	w.delete("stuck")
	w.NotContains(w.operator.AllLogs()+w.kubectl("get", "events,helmreleases.helm.fluxcd.io", "--output=yaml"), far.cluster.Config.BearerToken)
}
