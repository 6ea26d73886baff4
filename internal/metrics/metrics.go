// Package metrics exports what the operator does to Prometheus, under the names
// that Flux v1 used.
package metrics

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

const prefix = "flux_helm_operator_"

// Sync is the action label of a whole pass.
const Sync = "sync"

var actions = []string{Sync, "install", "upgrade", "rollback", "uninstall", "test"}

// Sources are read at each scrape.
type Sources struct {
	HelmReleases                 func() []*v1.HelmRelease
	QueueLength, Clones, Mirrors func() int
}

// Metrics records the actions.
type Metrics struct{ durations *prometheus.HistogramVec }

// Register adds the operator's metrics to a registry.
func Register(registry prometheus.Registerer, sources Sources) *Metrics {
	m := &Metrics{durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: prefix + "release_action_duration_seconds", Help: "Duration of the actions on a release, in seconds.",
		Buckets: []float64{1, 5, 10, 30, 60, 120, 180, 300, 600, 1800},
	}, []string{"action", "success", "target_namespace", "release_name"})}
	gauge := func(name, help string, read func() int) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: prefix + name, Help: help}, func() float64 { return float64(read()) })
	}
	registry.MustRegister(m.durations, conditions{sources.HelmReleases},
		gauge("release_count", "Number of HelmReleases that the operator watches.", func() int { return len(sources.HelmReleases()) }),
		gauge("release_queue_length_count", "Number of HelmReleases that wait for a pass.", sources.QueueLength),
		gauge("git_clones", "Number of releases that hold a clone of a git chart.", sources.Clones),
		gauge("git_mirrors", "Number of git repositories that are mirrored on disk.", sources.Mirrors))
	return m
}

// Observe records one action.
func (m *Metrics) Observe(release types.NamespacedName, action string, took time.Duration, success bool) {
	m.durations.WithLabelValues(action, strconv.FormatBool(success), release.Namespace, release.Name).Observe(took.Seconds())
}

// Forget drops a release's series. It names each, because a partial match would
// go through the series of all releases.
func (m *Metrics) Forget(release types.NamespacedName) {
	for _, action := range actions {
		m.durations.DeleteLabelValues(action, "true", release.Namespace, release.Name)
		m.durations.DeleteLabelValues(action, "false", release.Namespace, release.Name)
	}
}

// conditions reads the HelmReleases at each scrape, so no series outlives one.
type conditions struct{ list func() []*v1.HelmRelease }

var (
	conditionInfo = prometheus.NewDesc(prefix+"release_condition_info",
		"Status of a release's condition: -1 false, 0 unknown, 1 true.", []string{"target_namespace", "release_name", "condition"}, nil)
	conditionValue = map[metav1.ConditionStatus]float64{metav1.ConditionFalse: -1, metav1.ConditionTrue: 1}
)

func (conditions) Describe(out chan<- *prometheus.Desc) { out <- conditionInfo }

func (c conditions) Collect(out chan<- prometheus.Metric) {
	// Of several HelmReleases that name one release, the one that has it speaks.
	speakers := map[types.NamespacedName]*v1.HelmRelease{}
	for _, hr := range c.list() {
		installed, _ := hr.InstalledRelease()
		if wanted := hr.WantedRelease(); speakers[wanted] == nil || installed == wanted {
			speakers[wanted] = hr
		}
	}
	for release, hr := range speakers {
		statuses := map[v1.ConditionType]metav1.ConditionStatus{}
		for _, condition := range hr.Status.Conditions {
			statuses[condition.Type] = condition.Status
		}
		for kind, status := range statuses {
			out <- prometheus.MustNewConstMetric(conditionInfo, prometheus.GaugeValue, conditionValue[status], release.Namespace, release.Name, string(kind))
		}
	}
}
