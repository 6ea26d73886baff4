package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// state reads the cluster's copy at each scrape, so no series outlives its release.
type state struct{ Sources }

var (
	conditionInfo = prometheus.NewDesc(prefix+"release_condition_info",
		"Status of a release's condition: -1 false, 0 unknown, 1 true.", []string{"target_namespace", "release_name", "condition"}, nil)
	heldInfo = prometheus.NewDesc(prefix+"release_held_info",
		"1 while a release waits for an approval, a window or a dependency.", []string{"target_namespace", "release_name", "reason"}, nil)
	claimCount    = prometheus.NewDesc(prefix+"claims", "Number of claims that the operator's HelmReleases hold.", []string{"kind"}, nil)
	conflictCount = prometheus.NewDesc(prefix+"conflicts", "Number of HelmReleases that want what another has.", []string{"reason"}, nil)
	leader        = prometheus.NewDesc(prefix+"leader", "1 if this process acts on releases, 0 if it stands by.", nil, nil)

	conditionValue = map[metav1.ConditionStatus]float64{metav1.ConditionFalse: -1, metav1.ConditionTrue: 1}
)

func (state) Describe(out chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{conditionInfo, heldInfo, claimCount, conflictCount, leader} {
		out <- description
	}
}

func (s state) Collect(out chan<- prometheus.Metric) {
	helmReleases := s.HelmReleases()
	collectConditions(out, helmReleases)
	collectCounts(out, conflictCount, helmReleases, readyReason, v1.ReasonReleaseClaimConflict, v1.ReasonChartClaimConflict, v1.ReasonResourceConflict)
	collectCounts(out, claimCount, s.Claims(), func(lease *claims.Lease) string { return lease.Labels[claims.KindLabel] }, string(claims.Release), string(claims.Chart))
	var leading float64
	if s.Leading() {
		leading = 1
	}
	out <- prometheus.MustNewConstMetric(leader, prometheus.GaugeValue, leading)
}

func readyReason(hr *v1.HelmRelease) string {
	if ready := hr.Status.Condition(v1.ConditionReady); ready != nil {
		return ready.Reason
	}
	return ""
}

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

func collectConditions(out chan<- prometheus.Metric, helmReleases []*v1.HelmRelease) {
	// Of several HelmReleases that name one release, the one that has it speaks.
	speakers := map[types.NamespacedName]*v1.HelmRelease{}
	for _, hr := range helmReleases {
		installed, _ := hr.InstalledRelease()
		if name, ok := speaksFor(hr); ok && (speakers[name] == nil || installed == name) {
			speakers[name] = hr
		}
	}
	for release, hr := range speakers {
		if reason := readyReason(hr); slices.Contains([]string{v1.ReasonAwaitingApproval, v1.ReasonOutsideWindow, v1.ReasonDependencyNotReady}, reason) {
			out <- prometheus.MustNewConstMetric(heldInfo, prometheus.GaugeValue, 1, release.Namespace, release.Name, reason)
		}
		statuses := map[v1.ConditionType]metav1.ConditionStatus{}
		for _, condition := range hr.Status.Conditions {
			statuses[condition.Type] = condition.Status
		}
		for kind, status := range statuses {
			out <- prometheus.MustNewConstMetric(conditionInfo, prometheus.GaugeValue, conditionValue[status], release.Namespace, release.Name, string(kind))
		}
	}
}

// speaksFor keeps a HelmRelease without a claim from passing for another's release.
func speaksFor(hr *v1.HelmRelease) (types.NamespacedName, bool) {
	reason := readyReason(hr)
	if !slices.Contains([]string{v1.ReasonReleaseClaimConflict, v1.ReasonAccessDenied, v1.ReasonInvalidSpec, v1.ReasonHelmVersionUnsupported}, reason) {
		return hr.WantedRelease(), true
	}
	if installed, ok := hr.InstalledRelease(); ok {
		return installed, true
	}
	return types.NamespacedName{Namespace: hr.Namespace, Name: hr.WantedRelease().Name}, reason != v1.ReasonReleaseClaimConflict
}
