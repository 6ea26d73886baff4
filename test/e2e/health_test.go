package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/rig"
)

const watchingHealth = "health: {enable: true}"

func TestHealthFollowsTheObjectsAndLeavesReadyAlone(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		proxy := w.throughProxy()
		w.start()
		w.deploy("plain")
		w.NotContains(w.cli(0, "", "get"), "HEALTH")
		w.deploy("web", watchingHealth)
		w.healthIs("web", model.ReasonHealthy, "revision 1")
		w.Zero(w.seen("plain").Reported.Health)

		w.setAvailable("web", 0)
		w.healthIs("web", model.ReasonUnhealthy, "Deployment "+w.ns+"/web")
		w.True(w.seen("web").State.Succeeded())
		w.event("web", "Warning", model.EventUnhealthy, "Deployment "+w.ns+"/web")
		w.metricBecomes(-1, "release_condition_info", `condition="Healthy"`, `release_name="web"`)
		w.Regexp(`^NAME +READY +STATUS +HEALTH .*\nweb +True +Succeeded +Unhealthy .*Deployment .*\n$`, w.cli(0, "", "get", "--failing"))
		w.Contains(w.cli(0, "", "why", "web"), "rollback web")

		// What happens while the operator is down is found when it starts.
		w.operator.Kill()
		w.setAvailable("web", 1)
		w.remove("ConfigMap", "web")
		w.start()
		w.Equal("ConfigMap "+w.ns+"/web does not exist", w.healthIs("web", model.ReasonUnhealthy, "ConfigMap").Details)
		w.change("web", repairing)
		w.healthIs("web", model.ReasonHealthy)

		// Drift has the watches that health needs, and at rest neither makes a request.
		var watches, others atomic.Int64
		proxy.Judge(func(r *http.Request) rig.Fate {
			if isObject := strings.Contains(r.URL.Path, "/deployments") || strings.Contains(r.URL.Path, "/configmaps/"); isObject && r.URL.Query().Has("watch") {
				watches.Add(1)
			} else if isObject {
				others.Add(1)
			}
			return rig.Forward
		})
		w.change("web", "health: {enable: false}")
		w.healthIs("web", "")
		w.change("web", watchingHealth)
		w.healthIs("web", model.ReasonHealthy)
		others.Store(0)
		w.patch("Deployment", "web", "{status: {collisionCount: 3}}", "status")
		w.anotherPass("web")
		w.Equal([]int64{0, 0}, []int64{watches.Load(), others.Load()})
		w.Equal("1:deployed", w.history("web"))
	})
}

func TestWatchHealthIsTheDefaultForAll(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		w.start()
		w.deploy("opted-out", "health: {enable: false}")
		w.Zero(w.seen("opted-out").Reported.Health)

		// A new revision has its timeout to become healthy, and then the operator's own timer must wake it.
		w.deploy("web", "values: {image: missing}")
		w.healthIs("web", model.ReasonProgressing, "Deployment")
		w.change("web", "timeout: 3, values: {greeting: again}")
		w.healthIs("web", model.ReasonUnhealthy, "revision 2")
		w.change("web", "timeout: 300, values: null")
		w.healthIs("web", model.ReasonHealthy, "revision 3")

		w.change("web", "suspend: true")
		w.setAvailable("web", 0)
		w.healthIs("web", model.ReasonUnhealthy)
		if w.isFluxV2 {
			w.change("opted-out", "health: yes please")
			w.stands("opted-out", model.ReasonInvalidSpec, fluxv2.HealthAnnotation, "yes please")
		}
	}, "--watch-health")
}
