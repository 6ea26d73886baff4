package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmoperator/helm-operator/internal/model"
)

// perRelease is one metric in two forms. The series of a release in another cluster have
// the label target_cluster, and those of a local release do not have it at all.
type perRelease[T any] struct{ local, remote T }

// newPerRelease calls build for each form, with the given labels and then the release's.
func newPerRelease[T any](build func(labels []string) T, labels ...string) perRelease[T] {
	local := slices.Concat(labels, []string{"target_namespace", "release_name"})
	return perRelease[T]{local: build(local), remote: build(slices.Concat(local, []string{"target_cluster"}))}
}

// releaseMetric describes a metric whose series are made at each scrape.
func releaseMetric(name, help string, labels ...string) perRelease[*prometheus.Desc] {
	return newPerRelease(func(labels []string) *prometheus.Desc { return prometheus.NewDesc(prefix+name, help, labels, nil) }, labels...)
}

// of returns the form for a release, and the values of all its labels.
func (p perRelease[T]) of(release model.ReleaseID, values ...string) (T, []string) {
	values = slices.Concat(values, []string{release.Namespace, release.Name})
	if release.Cluster == "" {
		return p.local, values
	}
	return p.remote, append(values, release.Cluster)
}

// undescribed keeps a collector's labels from the registry, which refuses to register one
// name with two sets of labels.
type undescribed struct{ prometheus.Collector }

func (undescribed) Describe(chan<- *prometheus.Desc) {}
