package fluxv2

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// amendment says that a generation of a HelmChart is what applying a template has led to, although
// its spec differs. Another field manager has then set a field that the template leaves out.
type amendment struct {
	uid        types.UID
	generation int64
	template   model.ChartTemplate
}

// hasSpec reports whether applying the template would leave the spec of a HelmChart as it is.
func (s *Sources) hasSpec(helmChart *sourceObject, template model.ChartTemplate) bool {
	known, _ := s.amended.Load(helmChart.key())
	return reflect.DeepEqual(helmChart.spec.template(), template) || reflect.DeepEqual(known, amendment{helmChart.UID, helmChart.Generation, template})
}

// ApplyChartObject keeps the HelmChart as spec.chart describes it, and deletes one that is no
// longer wanted. It makes no request if the watched HelmChart is right.
func (r *Report) ApplyChartObject(ctx context.Context) error {
	wanted := r.def.Chart.Object
	var name string
	if wanted.Template != nil {
		name = wanted.Namespace + "/" + wanted.Name
	}
	if r.status.HelmChart != name {
		if err := r.DeleteChartObject(ctx); err != nil {
			return err
		}
	}
	// Direct fetching keeps a HelmChart from before. Made anew after a switch back, it
	// would have another generation, and so might its chart have another version.
	if wanted.Template == nil || r.adapter.Sources.options.DirectSources {
		return nil
	}
	if err := r.applyHelmChart(ctx, *wanted); err != nil {
		if ctx.Err() == nil {
			r.chartEvent("HelmChartSyncErr", err.Error())
		}
		return err
	}
	r.status.HelmChart = name
	return nil
}

func (r *Report) applyHelmChart(ctx context.Context, wanted model.ChartObject) error {
	sources, metadata := r.adapter.Sources, chartMetadataOf(r.hr)
	live, watched, err := sources.get(ctx, wanted)
	if err != nil {
		return err
	}
	if live != nil {
		// The HelmReleases a-b/c and a/b-c have HelmCharts of one name.
		if owner := ownerOf(live); owner.Name != "" && owner != r.hr.Key() {
			return fmt.Errorf("%s belongs to the HelmRelease %s: rename one of the two, or delete the HelmChart if that one is gone", wanted, owner)
		}
		if sources.hasSpec(live, *wanted.Template) && hasMetadata(live, metadata, r.def.IsObserved()) {
			return nil
		}
	}
	body, err := json.Marshal(map[string]any{
		"apiVersion": sourceGroup.String(), "kind": kindHelmChart, "spec": specOf(*wanted.Template),
		"metadata": metav1.ObjectMeta{Namespace: wanted.Namespace, Name: wanted.Name, Labels: metadata.Labels, Annotations: metadata.Annotations},
	})
	if err != nil {
		return err
	}
	result, err := sources.helmCharts(wanted.Namespace).Patch(ctx, wanted.Name, types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: controllerName, Force: new(true)})
	if err != nil {
		return fmt.Errorf("applying %s: %w", wanted, err)
	}
	applied := sourceObjectOf(result)
	if !sources.hasSpec(applied, *wanted.Template) {
		sources.amended.Store(applied.key(), amendment{applied.UID, applied.Generation, *wanted.Template})
	}
	from := fmt.Sprintf("with SourceRef '%s/%s/%s'", wanted.Template.SourceKind, wanted.Namespace, wanted.Template.SourceName)
	if live == nil {
		r.chartEvent("HelmChartCreated", fmt.Sprintf("Created HelmChart/%s/%s %s", wanted.Namespace, wanted.Name, from))
	} else if !reflect.DeepEqual(withoutVersion(live), withoutVersion(applied)) {
		r.chartEvent("HelmChartConfigured", fmt.Sprintf("Configured HelmChart/%s/%s %s", wanted.Namespace, wanted.Name, from))
	}
	if watched {
		sources.awaitApplied(ctx, applied, live == nil || live.Generation != applied.Generation)
	}
	return nil
}

// awaitApplied waits until the watch shows an apply, which the next pass would otherwise repeat.
// For a new spec it also gives source-controller a moment to build the chart. That is mostly
// enough, and Ready then does not turn False in between.
func (s *Sources) awaitApplied(ctx context.Context, applied *sourceObject, hasNewSpec bool) {
	s.awaitObject(ctx, applied.key(), watchPatience, func(seen *sourceObject) bool {
		return seen != nil && !cluster.Older(seen.ResourceVersion, applied.ResourceVersion)
	})
	if hasNewSpec {
		s.awaitObject(ctx, applied.key(), buildPatience, func(seen *sourceObject) bool { return seen == nil || seen.notReady == "" })
	}
}

// withoutVersion returns the part of an object that an apply changes, and a write of the status does not.
func withoutVersion(object *sourceObject) metav1.ObjectMeta {
	metadata := object.ObjectMeta
	metadata.ResourceVersion = ""
	return metadata
}

func (s *Sources) helmCharts(namespace string) dynamic.ResourceInterface {
	return s.clients.Dynamic.Resource(sourceResources[kindHelmChart]).Namespace(namespace)
}

func ownerOf(helmChart *sourceObject) types.NamespacedName {
	return types.NamespacedName{Namespace: helmChart.Labels[manifest.OriginNamespaceLabel], Name: helmChart.Labels[manifest.OriginNameLabel]}
}

// chartMetadataOf returns the labels and annotations of a HelmRelease's HelmChart.
func chartMetadataOf(hr *HelmRelease) helmv2.HelmChartTemplateObjectMeta {
	metadata := helmv2.HelmChartTemplateObjectMeta{Labels: map[string]string{}}
	if given := hr.Spec.Chart.ObjectMeta; given != nil {
		maps.Copy(metadata.Labels, given.Labels)
		metadata.Annotations = given.Annotations
	}
	metadata.Labels[manifest.OriginNameLabel], metadata.Labels[manifest.OriginNamespaceLabel] = hr.Name, hr.Namespace
	return metadata
}

// hasMetadata reports whether a HelmChart has the wanted labels and annotations. Further ones are
// somebody else's, unless the spec is new: they may then have been taken out of it, which only an apply can tell.
func hasMetadata(helmChart *sourceObject, wanted helmv2.HelmChartTemplateObjectMeta, specIsObserved bool) bool {
	annotations := maps.Clone(wanted.Annotations)
	// The watch does not keep these.
	delete(annotations, meta.ReconcileRequestAnnotation)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	has := func(present, wanted map[string]string) bool {
		for key, value := range wanted {
			if got, found := present[key]; !found || got != value {
				return false
			}
		}
		return specIsObserved || len(present) == len(wanted)
	}
	return has(helmChart.Labels, wanted.Labels) && has(helmChart.Annotations, annotations)
}

// DeleteChartObject deletes the HelmChart that the status names, if its labels name this
// HelmRelease. A suspended HelmRelease leaves it behind.
func (r *Report) DeleteChartObject(ctx context.Context) error {
	if r.def.Deleting {
		r.adapter.Sources.outages.Delete(r.hr.Key())
	}
	if r.hr.Spec.Suspend {
		return nil
	}
	var keys []model.ChartObject
	if namespace, name := r.status.GetHelmChart(); name != "" {
		keys = append(keys, model.ChartObject{Kind: kindHelmChart, Namespace: namespace, Name: name})
	}
	// The operator may have stopped between creating the HelmChart and writing the status.
	if described := r.def.Chart.Object; r.def.Deleting && described != nil && described.Template != nil && !r.adapter.Sources.options.DirectSources {
		if len(keys) == 0 || keys[0] != described.Key() {
			keys = append(keys, described.Key())
		}
	}
	var err error
	for _, key := range keys {
		err = errors.Join(err, r.deleteHelmChart(ctx, key))
	}
	if err == nil {
		r.status.HelmChart = ""
	}
	return err
}

func (r *Report) deleteHelmChart(ctx context.Context, key model.ChartObject) error {
	sources := r.adapter.Sources
	if sources.options.NoCrossNamespaceRefs && key.Namespace != r.hr.Namespace {
		return nil
	}
	// The watch's copy spares a read, since the deletion is refused if that copy is out of date.
	if seen := sources.seen(key); r.mayDelete(seen) {
		err := r.deleteIf(ctx, key, metav1.Preconditions{UID: &seen.UID, ResourceVersion: &seen.ResourceVersion})
		if !apierrors.IsConflict(err) {
			return err
		}
	}
	live, err := sources.fetch(ctx, key)
	if apierrors.IsForbidden(err) && r.status.HelmChart != key.Namespace+"/"+key.Name {
		// The operator cannot have made it, and the HelmRelease must not be kept for its sake.
		return nil
	}
	if !r.mayDelete(live) {
		return err
	}
	return r.deleteIf(ctx, key, metav1.Preconditions{UID: &live.UID})
}

func (r *Report) mayDelete(helmChart *sourceObject) bool {
	return helmChart != nil && ownerOf(helmChart) == r.hr.Key() && helmChart.DeletionTimestamp == nil
}

func (r *Report) deleteIf(ctx context.Context, key model.ChartObject, conditions metav1.Preconditions) error {
	err := r.adapter.Sources.helmCharts(key.Namespace).Delete(ctx, key.Name, metav1.DeleteOptions{Preconditions: &conditions})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("deleting %s: %w", key, err)
	}
	r.chartEvent("HelmChartDeleted", fmt.Sprintf("deleted HelmChart '%s/%s'", key.Namespace, key.Name))
	return nil
}

func (r *Report) chartEvent(reason, message string) {
	r.adapter.events.send(r.hr, event{Event: model.Event{Reason: reason, Message: message}, local: true})
}
