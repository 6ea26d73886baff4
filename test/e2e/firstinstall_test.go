package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/rig"
)

// crashWithoutStatus has the operator take up a new HelmRelease, and die before it has written any status.
func (w *eitherAPI) crashWithoutStatus(proxy *rig.Proxy, name, release string) {
	w.t.Helper()
	proxy.Judge(func(r *http.Request) rig.Fate {
		if strings.HasSuffix(r.URL.Path, "/status") {
			return rig.Refuse
		}
		return rig.Forward
	})
	fields := []string{"releaseName: " + release}
	if w.isFluxV2 {
		// With a chart, the status may first have to say that the HelmChart is awaited.
		w.fluxPublishAs("OCIRepository", "hello", "0.1.0")
		fields = append(fields, "chart: null, chartRef: {kind: OCIRepository, name: hello}")
	} else {
		// Otherwise the old release of a move is left running.
		fields = append(fields, "deletionPolicy: Uninstall")
	}
	w.declare(name, fields...)
	becomes(w.world, "finalizers", 1, func() int { return len(must(w.helmReleases().Get(w.ctx, name, metav1.GetOptions{})).GetFinalizers()) })
	becomes(w.world, "the release's Deployment", true, func() bool { return w.exists("Deployment", release) })
	w.operator.Kill()
	proxy.Judge(nil)
}

func TestReleaseThatNoStatusNamesIsNotLeftBehind(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		proxy := w.throughProxy()
		w.start()
		w.crashWithoutStatus(proxy, "web", "old")
		w.change("web", "releaseName: new")
		w.start()
		w.stands("web", model.ReasonSucceeded)
		w.True(w.exists("Deployment", "new"))
		w.False(w.exists("Deployment", "old"))
		w.Empty(w.records("old"))
		w.claimsBecome("chart:web release:web")
	})
}

func TestReleaseOfAnEarlierHelmReleaseIsNotTakenForAnUnnamedOne(t *testing.T) {
	w := &eitherAPI{world: private(t)}
	proxy := w.throughProxy()
	w.start()
	w.deploy("web", "releaseName: old, deletionPolicy: Orphan")
	w.delete("web")
	// The API server's times are to the second.
	written := cluster.WrittenAt(&w.records("old")[0].ObjectMeta)
	becomes(w.world, "a later second", true, func() bool { return time.Since(written) > time.Second })

	w.crashWithoutStatus(proxy, "web", "old")
	w.change("web", "releaseName: new")
	w.start()
	w.stands("web", model.ReasonSucceeded)
	w.True(w.exists("Deployment", "old"))
}
