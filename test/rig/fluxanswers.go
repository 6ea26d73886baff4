package rig

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func text(object *unstructured.Unstructured, fields ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, fields...)
	return value
}

// sourceOf returns the source that a HelmChart names.
func sourceOf(helmChart *unstructured.Unstructured) task {
	return task{text(helmChart, "spec", "sourceRef", "kind"), helmChart.GetNamespace(), text(helmChart, "spec", "sourceRef", "name")}
}

// isAnswered reports whether the status of a source is about its spec and its latest request.
func isAnswered(object *unstructured.Unstructured) bool {
	observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	// The status of an ExternalArtifact has room for neither.
	return object.GetKind() == "ExternalArtifact" ||
		observed == object.GetGeneration() && object.GetAnnotations()[meta.ReconcileRequestAnnotation] == text(object, "status", "lastHandledReconcileAt")
}

func (s *SourceController) work(ctx context.Context) {
	for {
		next, shutDown := s.queue.Get()
		if shutDown {
			return
		}
		if err := s.reconcile(ctx, next); err != nil && !apierrors.IsNotFound(err) {
			s.queue.AddRateLimited(next)
		}
		s.queue.Done(next)
	}
}

func (s *SourceController) reconcile(ctx context.Context, source task) error {
	item, found, err := s.stores[source.kind].GetByKey(source.namespace + "/" + source.name)
	if !found || source.kind != "HelmChart" && len(s.chartsOf(source)) == 0 {
		return err
	}
	object := item.(*unstructured.Unstructured)
	if isAnswered(object) && !s.isOutdated(source, object) {
		return nil
	}
	_, err = s.answer(ctx, source, object)
	return err
}

// isOutdated reports whether a HelmChart's source has a chart for it that is not its artifact.
func (s *SourceController) isOutdated(source task, object *unstructured.Unstructured) bool {
	if source.kind != "HelmChart" {
		return false
	}
	artifact, err := s.artifactOf(source, object)
	return err == nil && artifact.Digest != text(object, "status", "artifact", "digest")
}

func (s *SourceController) chartsOf(source task) []Files {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.published[source]
}

// answer writes the status of a source, unless the object has changed since it was read.
func (s *SourceController) answer(ctx context.Context, source task, object *unstructured.Unstructured) (Artifact, error) {
	ready := metav1.Condition{Type: meta.ReadyCondition, Status: metav1.ConditionTrue, Reason: meta.SucceededReason, ObservedGeneration: object.GetGeneration(), LastTransitionTime: metav1.Now()}
	status := map[string]any{"conditions": []*metav1.Condition{&ready}}
	if source.kind != "ExternalArtifact" {
		status["observedGeneration"] = object.GetGeneration()
		status["lastHandledReconcileAt"] = object.GetAnnotations()[meta.ReconcileRequestAnnotation]
	}
	artifact, err := s.artifactOf(source, object)
	if err == nil {
		status["artifact"], ready.Message = artifact, fmt.Sprintf("stored artifact for revision '%s'", artifact.Revision)
	} else {
		// As in Flux, an artifact from before stays.
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, meta.FailedReason, err.Error()
	}
	return artifact, s.patchStatus(ctx, source, map[string]any{"metadata": map[string]string{"resourceVersion": object.GetResourceVersion()}, "status": status})
}

func (s *SourceController) artifactOf(source task, object *unstructured.Unstructured) (Artifact, error) {
	if charts := s.chartsOf(source); len(charts) > 0 {
		return s.store(source, charts[len(charts)-1])
	}
	chart, err := s.build(object)
	if err != nil {
		return Artifact{}, err
	}
	return s.store(source, chart)
}

// build returns the chart that a HelmChart asks for, with the suffix that source-controller
// gives its version. Of several valuesFiles it takes only the last.
func (s *SourceController) build(helmChart *unstructured.Unstructured) (Files, error) {
	source := sourceOf(helmChart)
	charts := s.chartsOf(source)
	if len(charts) == 0 {
		return nil, fmt.Errorf("no artifact available for %s source '%s'", source.kind, source.name)
	}
	chart, suffix := charts[len(charts)-1], []string(nil)
	if source.kind == "HelmRepository" {
		name, versions := text(helmChart, "spec", "chart"), cmp.Or(text(helmChart, "spec", "version"), "*")
		chart = newest(charts, name, versions)
		if chart == nil {
			return nil, fmt.Errorf("no '%s' chart with version matching '%s' found", name, versions)
		}
	} else if text(helmChart, "spec", "reconcileStrategy") == "Revision" {
		artifact, err := s.store(source, chart)
		if err != nil {
			return nil, err
		}
		suffix = append(suffix, strings.TrimPrefix(artifact.Digest, "sha256:")[:12])
	}
	if files, _, _ := unstructured.NestedStringSlice(helmChart.Object, "spec", "valuesFiles"); len(files) > 0 {
		chart = chart.With(Files{"values.yaml": chart[files[len(files)-1]]})
		suffix = append(suffix, fmt.Sprint(helmChart.GetGeneration()))
	}
	metadata, err := chart.metadata()
	if len(suffix) > 0 {
		chart = chart.AtVersion(metadata.Version + "+" + strings.Join(suffix, "."))
	}
	return chart, err
}

// newest returns the chart of that name with the highest version in a range, or nil.
func newest(charts []Files, name, versions string) (found Files) {
	wanted, err := semver.NewConstraint(versions)
	if err != nil {
		return nil
	}
	var highest *semver.Version
	for _, chart := range charts {
		metadata, _ := chart.metadata()
		version, err := semver.NewVersion(metadata.Version)
		if err == nil && metadata.Name == name && wanted.Check(version) && (highest == nil || !version.LessThan(highest)) {
			found, highest = chart, version
		}
	}
	return found
}
