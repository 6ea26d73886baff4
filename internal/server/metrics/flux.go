package metrics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/model"
)

// The values of the label result, as controller-runtime has them.
const (
	resultSuccess      = "success"
	resultError        = "error"
	resultRequeue      = "requeue"
	resultRequeueAfter = "requeue_after"
)

// fluxSeries are those of helm-controller's series that Flux's dashboards select. They
// count only the HelmReleases of Flux 2.
type fluxSeries struct {
	byObject *histograms[types.NamespacedName]
	times    prometheus.Histogram
	results  *prometheus.CounterVec
	errors   prometheus.Counter
}

func newFluxSeries() fluxSeries {
	controller := prometheus.Labels{"controller": "helmrelease"}
	byObject := prometheus.NewDesc("gotk_reconcile_duration_seconds", "Duration of the passes over one HelmRelease of Flux 2, in seconds.",
		[]string{"namespace", "name"}, prometheus.Labels{"kind": "HelmRelease"})
	f := fluxSeries{
		byObject: &histograms[types.NamespacedName]{
			bounds: [bucketCount]float64(prometheus.ExponentialBucketsRange(0.01, 1800, bucketCount)), described: byObject,
			labels: func(key types.NamespacedName) (*prometheus.Desc, []string) {
				return byObject, []string{key.Namespace, key.Name}
			},
		},
		times: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "controller_runtime_reconcile_time_seconds", Help: "Duration of the passes over all HelmReleases of Flux 2, in seconds.",
			ConstLabels: controller,
			// Dashboards add these up with the buckets of Flux's other controllers, so the bounds must be the same.
			Buckets: []float64{
				0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 1,
				1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60,
			},
		}),
		results: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "controller_runtime_reconcile_total", Help: "Number of passes over HelmReleases of Flux 2.", ConstLabels: controller,
		}, []string{"result"}),
		errors: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "controller_runtime_reconcile_errors_total", Help: "Number of passes over HelmReleases of Flux 2 that failed.", ConstLabels: controller,
		}),
	}
	for _, result := range []string{resultSuccess, resultError, resultRequeue, resultRequeueAfter} {
		f.results.WithLabelValues(result)
	}
	return f
}

// RegisterFlux adds the series that helm-controller has.
func (m *Metrics) RegisterFlux(registry prometheus.Registerer) {
	registry.MustRegister(m.flux.byObject, m.flux.times, m.flux.results, m.flux.errors)
}

// Reconciled records one pass over a HelmRelease, with the Ready condition that it left.
func (m *Metrics) Reconciled(def *model.Def, took time.Duration, ready model.Condition, err error) {
	if def.Ref.API != model.FluxV2 {
		return
	}
	m.flux.byObject.observe(def.Ref.Key(), took)
	m.flux.times.Observe(took.Seconds())
	result := resultOf(def, ready, err)
	m.flux.results.WithLabelValues(result).Inc()
	if result == resultError {
		m.flux.errors.Inc()
	}
}

// resultOf names the end of a pass as helm-controller does. There a good pass asks for
// the next one after the interval, and so does one that waits.
func resultOf(def *model.Def, ready model.Condition, err error) string {
	waits := ready.Reason == model.ReasonSourceNotReady || slices.Contains(model.HoldReasons, ready.Reason)
	switch {
	case err == nil && (def.Deleting || def.Suspend):
		return resultSuccess
	case !waits && (err != nil || ready.Status == metav1.ConditionFalse):
		return resultError
	}
	return resultRequeueAfter
}

// ForgetHelmRelease drops the series that name the object, and not its release.
func (m *Metrics) ForgetHelmRelease(ref model.Ref) {
	if ref.API == model.FluxV2 {
		m.flux.byObject.forget(ref.Key())
	}
}

// RegisterDroppedEvents adds the counter of Events that did not reach --events-addr, and
// returns the function that counts one.
func RegisterDroppedEvents(registry prometheus.Registerer) (count func()) {
	dropped := prometheus.NewCounter(prometheus.CounterOpts{
		Name: prefix + "events_dropped_total", Help: "Number of Events that were not delivered to --events-addr.",
	})
	registry.MustRegister(dropped)
	return dropped.Inc
}
