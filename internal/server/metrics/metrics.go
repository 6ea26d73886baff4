package metrics

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

const prefix = "flux_helm_operator_"

// wholePass is the action label of a whole pass.
const wholePass = "sync"

var actions = []string{wholePass, "install", "upgrade", "rollback", "uninstall", "test"}

// Sources are read at each scrape.
type Sources struct {
	HelmReleases                 func() []*model.Def
	Claims                       func() []*claims.Lease
	Leading                      func() bool
	QueueLength, Clones, Mirrors func() int
}

// Metrics records the actions.
type Metrics struct {
	durations            *histograms[actionKey]
	fetches, convergence prometheus.Histogram
	repairs              perRelease[*prometheus.CounterVec]
	fetchErrors          prometheus.Counter
	flux                 fluxSeries
}

type actionKey struct {
	release model.ReleaseID
	action  string
	success bool
}

// Register adds the operator's metrics to a registry.
func Register(registry prometheus.Registerer, sources Sources) *Metrics {
	durations := releaseMetric("release_action_duration_seconds", "Duration of the actions on a release, in seconds.", "action", "success")
	m := &Metrics{flux: newFluxSeries(), durations: &histograms[actionKey]{
		bounds: [...]float64{1, 5, 10, 30, 60, 120, 180, 300, 600, 1800}, described: durations.local,
		labels: func(key actionKey) (*prometheus.Desc, []string) {
			return durations.of(key.release, key.action, strconv.FormatBool(key.success))
		},
	}}
	m.fetches = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: prefix + "git_fetch_duration_seconds", Help: "Duration of one look at a git repository, with any fetch, in seconds.",
		Buckets: []float64{0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300},
	})
	m.fetchErrors = prometheus.NewCounter(prometheus.CounterOpts{Name: prefix + "git_fetch_errors_total", Help: "Number of looks at a git repository that failed."})
	m.convergence = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: prefix + "change_to_ready_seconds", Help: "Time from the first sight of a change until its release is ready, in seconds.",
		Buckets: []float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800},
	})
	m.repairs = newPerRelease(func(labels []string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: prefix + "release_drift_repairs_total", Help: "Number of objects that were put back as the manifest has them.",
		}, labels)
	})
	gauge := func(name, help string, read func() int) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: prefix + name, Help: help}, func() float64 { return float64(read()) })
	}
	registry.MustRegister(m.durations, m.repairs.local, undescribed{m.repairs.remote},
		m.fetches, m.fetchErrors, m.convergence, state{sources},
		gauge("release_count", "Number of HelmReleases that the operator watches.", func() int { return len(sources.HelmReleases()) }),
		gauge("release_queue_length_count", "Number of HelmReleases that wait for a pass.", sources.QueueLength),
		gauge("git_clones", "Number of releases that hold a clone of a git chart.", sources.Clones),
		gauge("git_mirrors", "Number of git repositories that are mirrored on disk.", sources.Mirrors))
	return m
}

// PassFinished records one pass over a release.
func (m *Metrics) PassFinished(release model.ReleaseID, took time.Duration, success bool) {
	m.durations.observe(actionKey{release, wholePass, success}, took)
}

// ActionFinished records one action.
func (m *Metrics) ActionFinished(release model.ReleaseID, action model.Action, took time.Duration, success bool) {
	m.durations.observe(actionKey{release, string(action), success}, took)
}

// Fetched records one look at a git repository.
func (m *Metrics) Fetched(took time.Duration, err error) {
	m.fetches.Observe(took.Seconds())
	if err != nil {
		m.fetchErrors.Inc()
	}
}

// Converged records how long a change took to become ready.
func (m *Metrics) Converged(took time.Duration) { m.convergence.Observe(took.Seconds()) }

// Repaired counts repairs of drift. Zero starts the series.
func (m *Metrics) Repaired(release model.ReleaseID, objects int) {
	repairs, labels := m.repairs.of(release)
	repairs.WithLabelValues(labels...).Add(float64(objects))
}

// Forget drops a release's series. It names each, because a partial match would
// go through the series of all releases.
func (m *Metrics) Forget(release model.ReleaseID) {
	repairs, labels := m.repairs.of(release)
	repairs.DeleteLabelValues(labels...)
	for _, action := range actions {
		m.durations.forget(actionKey{release, action, true})
		m.durations.forget(actionKey{release, action, false})
	}
}
