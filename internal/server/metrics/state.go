package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

// state reads the cluster's copy at each scrape, so no series outlives its release.
type state struct{ Sources }

var (
	conditionInfo = releaseMetric("release_condition_info", "Status of a release's condition: -1 false, 0 unknown, 1 true.", "condition")
	heldInfo      = releaseMetric("release_held_info", "1 while a release waits for an approval, a window, a dependency or a soak, or is rolled back by hand.", "reason")
	claimCount    = prometheus.NewDesc(prefix+"claims", "Number of claims that the operator's HelmReleases hold.", []string{"kind"}, nil)
	conflictCount = prometheus.NewDesc(prefix+"conflicts", "Number of HelmReleases that want what another has.", []string{"reason"}, nil)
	leader        = prometheus.NewDesc(prefix+"leader", "1 if this process acts on releases, 0 if it stands by.", nil, nil)

	conditionValue = map[metav1.ConditionStatus]float64{metav1.ConditionFalse: -1, metav1.ConditionTrue: 1}
)

// Describe leaves out the forms for other clusters, as undescribed does.
func (state) Describe(out chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{conditionInfo.local, heldInfo.local, claimCount, conflictCount, leader} {
		out <- description
	}
}

func (s state) Collect(out chan<- prometheus.Metric) {
	helmReleases := s.HelmReleases()
	collectConditions(newScrape(out), helmReleases)
	collectCounts(out, conflictCount, helmReleases, readyReason, model.ReasonReleaseClaimConflict, model.ReasonChartClaimConflict, model.ReasonResourceConflict)
	collectCounts(out, claimCount, s.Claims(), func(lease *claims.Lease) string { return lease.Labels[claims.KindLabel] }, string(claims.Release), string(claims.Chart))
	var leading float64
	if s.Leading() {
		leading = 1
	}
	out <- prometheus.MustNewConstMetric(leader, prometheus.GaugeValue, leading)
}

func readyReason(def *model.Def) string { return def.Reported.Ready.Reason }

// collectCounts gives each of the labels a series, also where the count is zero.
func collectCounts[T any](out chan<- prometheus.Metric, description *prometheus.Desc, items []T, labelOf func(T) string, labels ...string) {
	counts := map[string]float64{}
	for _, item := range items {
		counts[labelOf(item)]++
	}
	for _, label := range labels {
		out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, counts[label], label)
	}
}

func collectConditions(to scrape, helmReleases []*model.Def) {
	// Where several HelmReleases name one release, the series are of the one that has it installed.
	byRelease := map[model.ReleaseID]*model.Def{}
	for _, def := range helmReleases {
		if release, ok := seriesRelease(def); ok && (byRelease[release] == nil || def.Installed == release) {
			byRelease[release] = def
		}
	}
	for release, def := range byRelease {
		reason := readyReason(def)
		if def.RollbackTo != 0 && reason == model.ReasonSuspended {
			// A suspension must not silence the alert for a forgotten rollback.
			reason = model.ReasonManualRollback
		}
		if slices.Contains(model.HoldReasons, reason) {
			description, labels := heldInfo.of(release, reason)
			to.sendGauge(description, labels, 1)
		}
		// A status that was edited by hand may have a type twice, which would fail the scrape.
		statuses := map[string]metav1.ConditionStatus{}
		for _, condition := range def.Reported.Conditions {
			statuses[condition.Type] = condition.Status
		}
		for kind, status := range statuses {
			description, labels := conditionInfo.of(release, kind)
			to.sendGauge(description, labels, conditionValue[status])
		}
	}
}

var (
	// unclaimedReasons are those of a HelmRelease that has no claim on the release in its spec.
	unclaimedReasons = []string{model.ReasonReleaseClaimConflict, model.ReasonAccessDenied, model.ReasonInvalidSpec, model.ReasonHelmVersionUnsupported}
)

// seriesRelease returns the release under whose name a HelmRelease's conditions appear, if
// they do. One that has no claim must not be able to raise alerts about another's release.
func seriesRelease(def *model.Def) (model.ReleaseID, bool) {
	reason := readyReason(def)
	if !slices.Contains(unclaimedReasons, reason) {
		return wantedRelease(def), true
	}
	if !def.Installed.IsZero() {
		return def.Installed, true
	}
	own := wantedRelease(def)
	own.Namespace = def.Ref.Namespace
	return own, reason != model.ReasonReleaseClaimConflict
}

// wantedRelease is def.Release with a cluster. Only a pass finds out where a kubeconfig leads,
// so until the status tells, the name of its Secret stands for the cluster.
func wantedRelease(def *model.Def) model.ReleaseID {
	release := def.Release
	switch {
	case def.IsLocated():
	case def.Installed.Key() == release.Key():
		release.Cluster = def.Installed.Cluster
	default:
		release.Cluster = def.Ref.Namespace + "/" + def.KubeConfig.Secret
	}
	return release
}
