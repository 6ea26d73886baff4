package chaos

import (
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
)

var (
	fluxReleases = helmv2.GroupVersion.WithResource("helmreleases")
	helmCharts   = schema.GroupVersionResource{Group: "source.toolkit.fluxcd.io", Version: "v1", Resource: "helmcharts"}
)

// fluxSpec is the same release as spec, as a JSON object with only a spec. Each style tries
// again without end, since by default Flux 2 stalls at the first attempt that a fault fails.
func (r *run) fluxSpec(rel *release) []byte {
	afterFailure := "strategy: {name: RetryOnFailure, retryInterval: 3s}"
	if rel.style > 1 {
		afterFailure = "remediation: {retries: -1}"
	}
	object, err := yaml.YAMLToJSON(fmt.Appendf(nil, `spec: {interval: 1h, releaseName: %s, maxHistory: %d, values: %s,
  chart: {spec: {chart: hello, sourceRef: {kind: HelmRepository, name: %s}}}, test: {enable: %t},
  install: {disableWait: %t, %s}, upgrade: {disableWait: %[6]t, %[7]s}, rollback: {disableWait: %[6]t}, uninstall: {disableWait: %[6]t}}`,
		rel.name, maxHistory, rel.values(), rel.repo.name, rel.style > 2, rel.style == 0, afterFailure))
	r.NoError(err)
	return object
}

func (r *run) createFlux(rel *release) {
	hr := &fluxv2.HelmRelease{}
	r.NoError(hr.UnmarshalJSON(r.fluxSpec(rel)))
	hr.Name = rel.helmRelease
	_, err := r.cluster.FluxReleases(namespace).Create(r.ctx, hr, metav1.CreateOptions{})
	r.NoError(err)
}

func (r *run) editFlux(rel *release) {
	_, err := r.cluster.FluxReleases(namespace).Patch(r.ctx, rel.helmRelease, types.MergePatchType, r.fluxSpec(rel), metav1.PatchOptions{})
	r.NoError(err)
}

func (r *run) fluxOwner(name string) (owner, error) {
	hr, err := fluxv2.Find(r.ctx, r.cluster.Clients, types.NamespacedName{Namespace: namespace, Name: name})
	if hr == nil {
		return owner{name: name}, err
	}
	succeeded := func(s *helmv2.Snapshot) bool { return s.Status == "deployed" || s.Status == "superseded" }
	return owner{name: name, deleting: hr.DeletionTimestamp != nil, neverReleased: !slices.ContainsFunc(hr.Status.History, succeeded)}, nil
}

func (r *run) checkFluxStatus(rel *release) error {
	hr, err := r.cluster.FluxReleases(namespace).Get(r.ctx, rel.helmRelease, metav1.GetOptions{})
	if err != nil {
		return err
	}
	status := hr.Status
	if !apimeta.IsStatusConditionTrue(status.Conditions, meta.ReadyCondition) || status.ObservedGeneration != hr.Generation ||
		hr.GetTest().Enable != apimeta.IsStatusConditionTrue(status.Conditions, helmv2.TestSuccessCondition) ||
		len(status.History) == 0 || status.History[0].ChartVersion != rel.repo.version || status.History[0].Status != "deployed" {
		text, _ := yaml.Marshal(status)
		return fmt.Errorf("at generation %d, with the chart at %s, its status is\n%s", hr.Generation, rel.repo.version, text)
	}
	return nil
}

// checkFluxServed fails until an API server that has just started serves Flux's kinds again.
func (r *run) checkFluxServed() error {
	for _, resource := range []schema.GroupVersionResource{fluxReleases, helmCharts, helmCharts.GroupVersion().WithResource("helmrepositories")} {
		if _, err := r.cluster.Metadata.Resource(resource).Namespace(namespace).List(r.ctx, metav1.ListOptions{Limit: 1}); err != nil {
			return err
		}
	}
	return nil
}
