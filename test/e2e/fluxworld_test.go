package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/test/rig"
)

// sourceControllers has the stand-in of each cluster that has Flux's CRDs.
var sourceControllers sync.Map // *rig.Cluster -> *rig.SourceController

// addFlux gives a cluster Flux's CRDs and a stand-in for source-controller.
func addFlux(ctx context.Context, cluster *rig.Cluster) error {
	if err := cluster.InstallFluxCRDs(ctx); err != nil {
		return err
	}
	sources, err := cluster.StartSourceController(ctx)
	sourceControllers.Store(cluster, sources)
	return err
}

// sourceController returns the stand-in. A control plane of the test's own gets Flux's CRDs
// and a stand-in at the first call.
func (w *world) sourceController() *rig.SourceController {
	w.t.Helper()
	if _, found := sourceControllers.Load(w.cluster); !found {
		w.NoError(addFlux(w.ctx, w.cluster))
	}
	sources, _ := sourceControllers.Load(w.cluster)
	return sources.(*rig.SourceController)
}

// fluxApply publishes the sample chart, with any changes, in a HelmRepository. It then creates a
// HelmRelease of the same name that follows the newest version there. spec is merged over that.
func (w *world) fluxApply(name, spec string, changes ...rig.Files) {
	w.t.Helper()
	w.fluxPublish(name, "0.1.0", changes...)
	base := fmt.Sprintf("{chart: {spec: {chart: hello, sourceRef: {kind: HelmRepository, name: %q}}}}", name)
	w.fluxCreate(name, string(w.mergedYAML(base, spec)))
}

// fluxCreate creates a HelmRelease of Flux 2, and publishes nothing. Its interval never passes.
func (w *world) fluxCreate(name, spec string) {
	w.t.Helper()
	version := schema.GroupVersion{Group: "helm.toolkit.fluxcd.io", Version: "v2"}
	object := fmt.Sprintf(`{"apiVersion": %q, "kind": "HelmRelease", "metadata": {"name": %q}, "spec": %s}`, version, name, w.mergedYAML("{interval: 1h}", spec))
	client, err := w.cluster.Unstructured(version)
	w.NoError(err)
	w.NoError(client.Post().Namespace(w.ns).Resource("helmreleases").Param("fieldValidation", "Strict").Body([]byte(object)).Do(w.ctx).Error())
	if w.cluster == sharedCluster {
		// The shared operator would otherwise go on retrying after the test has ended.
		w.t.Cleanup(func() {
			_, err := w.cluster.FluxReleases(w.ns).Patch(context.Background(), name, types.MergePatchType, []byte(`{"spec": {"suspend": true}}`), metav1.PatchOptions{})
			if !apierrors.IsNotFound(err) {
				w.NoError(err)
			}
		})
	}
}

// mergedYAML applies a merge patch, which may be empty, and returns JSON.
func (w *world) mergedYAML(base, patch string) []byte {
	w.t.Helper()
	merged, err := yaml.YAMLToJSON([]byte(base))
	w.NoError(err)
	changes, err := yaml.YAMLToJSON([]byte(patch))
	w.NoError(err)
	if string(changes) != "null" {
		merged, err = jsonpatch.MergePatch(merged, changes)
		w.NoError(err)
	}
	return merged
}

// fluxPublish adds a version of the sample chart to a HelmRepository.
func (w *world) fluxPublish(name, version string, changes ...rig.Files) {
	w.t.Helper()
	w.fluxPublishAs("HelmRepository", name, version, changes...)
}

// fluxPublishAs has a source of any kind hold a version of the sample chart.
func (w *world) fluxPublishAs(kind, name, version string, changes ...rig.Files) rig.Artifact {
	w.t.Helper()
	chart := rig.SampleChart()
	for _, files := range changes {
		chart = chart.With(files)
	}
	artifact, err := w.sourceController().Publish(w.ctx, kind, w.ns, name, chart.AtVersion(version))
	w.NoError(err)
	return artifact
}

// fluxEdit merges YAML into the spec.
func (w *world) fluxEdit(name, spec string) {
	w.t.Helper()
	changes, err := yaml.YAMLToJSON([]byte(spec))
	w.NoError(err)
	w.fluxPatch(name, fmt.Sprintf(`{"spec": %s}`, changes))
}

// fluxPatch merges YAML into the whole object.
func (w *world) fluxPatch(name, patch string) {
	w.t.Helper()
	changes, err := yaml.YAMLToJSON([]byte(patch))
	w.NoError(err)
	_, err = w.cluster.FluxReleases(w.ns).Patch(w.ctx, name, types.MergePatchType, changes, metav1.PatchOptions{FieldValidation: "Strict"})
	w.NoError(err)
}

// fluxRequest asks for a pass as `flux reconcile` does, and waits for its end. also may name
// forceAt and resetAt. It returns the annotations' value.
func (w *world) fluxRequest(name string, also ...string) string {
	w.t.Helper()
	token := uniqueName()
	annotations := map[string]string{meta.ReconcileRequestAnnotation: token}
	for _, each := range also {
		annotations["reconcile.fluxcd.io/"+each] = token
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": annotations}})
	w.NoError(err)
	w.fluxPatch(name, string(patch))
	becomes(w, "lastHandledReconcileAt", token, func() string { return w.fluxGet(name).Status.LastHandledReconcileAt })
	return token
}

func (w *world) fluxGet(name string) *fluxv2.HelmRelease {
	w.t.Helper()
	hr, err := w.cluster.FluxReleases(w.ns).Get(w.ctx, name, metav1.GetOptions{})
	w.NoError(err)
	return hr
}

// fluxUntil waits for check to return nil, and returns the object for which it did.
func (w *world) fluxUntil(name string, check func(*fluxv2.HelmRelease) error) (hr *fluxv2.HelmRelease) {
	w.t.Helper()
	w.until(func() error {
		hr = w.fluxGet(name)
		if err := check(hr); err != nil {
			status, _ := yaml.Marshal(hr.Status)
			return fmt.Errorf("%s at generation %d: %w\n%s", name, hr.Generation, err, status)
		}
		return nil
	})
	return hr
}

func isFluxReady(hr *fluxv2.HelmRelease) error {
	ready := apimeta.FindStatusCondition(hr.Status.Conditions, meta.ReadyCondition)
	if ready == nil || ready.Status != metav1.ConditionTrue || ready.ObservedGeneration != hr.Generation || hr.Status.ObservedGeneration != hr.Generation {
		return fmt.Errorf("it is not %s", meta.ReadyCondition)
	}
	return nil
}

// fluxReady waits until the current generation is Ready.
func (w *world) fluxReady(name string) *fluxv2.HelmRelease {
	w.t.Helper()
	return w.fluxUntil(name, isFluxReady)
}

// fluxReadyAt is fluxReady for a version of the chart, with its suffix if it has one.
func (w *world) fluxReadyAt(name, chartVersion string) *fluxv2.HelmRelease {
	w.t.Helper()
	return w.fluxUntil(name, func(hr *fluxv2.HelmRelease) error {
		if len(hr.Status.History) == 0 || hr.Status.History[0].ChartVersion != chartVersion {
			return fmt.Errorf("it is not at version %s", chartVersion)
		}
		return isFluxReady(hr)
	})
}

// fluxReason waits until a condition about the current generation has a reason.
func (w *world) fluxReason(name, conditionType, reason string) (condition *metav1.Condition) {
	w.t.Helper()
	w.fluxUntil(name, func(hr *fluxv2.HelmRelease) error {
		condition = apimeta.FindStatusCondition(hr.Status.Conditions, conditionType)
		if condition == nil || condition.Reason != reason || condition.ObservedGeneration != hr.Generation {
			return fmt.Errorf("%s lacks the reason %s", conditionType, reason)
		}
		return nil
	})
	return condition
}

// fluxDelete deletes a HelmRelease, and waits until it is gone.
func (w *world) fluxDelete(name string) {
	w.t.Helper()
	helmReleases := w.cluster.FluxReleases(w.ns)
	w.NoError(helmReleases.Delete(w.ctx, name, metav1.DeleteOptions{}))
	w.until(func() error {
		hr, err := helmReleases.Get(w.ctx, name, metav1.GetOptions{})
		if err == nil {
			return fmt.Errorf("%s is still there: %+v", name, hr.Status.Conditions)
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
}

// flux runs the flux CLI in the world's namespace.
func (w *world) flux(args ...string) string {
	w.t.Helper()
	out, err := w.cluster.Flux(append([]string{"--namespace=" + w.ns}, args...)...)
	w.NoError(err)
	return out
}
