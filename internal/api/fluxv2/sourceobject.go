package fluxv2

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmoperator/helm-operator/internal/model"
)

// sourceObject is what the operator keeps of a source of any kind. It leaves out all that
// changes at each of source-controller's passes, so that those wake no HelmRelease.
type sourceObject struct {
	// Only a HelmChart keeps its labels and annotations.
	metav1.PartialObjectMetadata
	spec sourceSpec
	// fields has the path of each field of the spec that is set, down to those of spec.ref.
	fields []string
	// unreadable says why the object could not be decoded.
	unreadable string
	// artifact is zero if there is none that may be used, and notReady then says why.
	artifact artifact
	notReady string
	// requestedAt is the value of the annotation that asks for a reconciliation.
	requestedAt string
	// commit is that of the git repository from which a HelmChart's artifact was built.
	commit string
}

type artifact struct {
	URL      string `json:"url"`
	Digest   string `json:"digest"`
	Revision string `json:"revision"`
}

// sourceSpec has the fields that the operator reads, of all kinds together.
type sourceSpec struct {
	helmChartSpec   `json:",inline"`
	Suspend         bool      `json:"suspend"`
	URL             string    `json:"url"`
	Ref             sourceRef `json:"ref"`
	SecretRef       localRef  `json:"secretRef"`
	CertSecretRef   localRef  `json:"certSecretRef"`
	Provider        string    `json:"provider"`
	Type            string    `json:"type"`
	Insecure        bool      `json:"insecure"`
	PassCredentials bool      `json:"passCredentials"`
	Ignore          string    `json:"ignore"`
	LayerSelector   struct {
		MediaType string `json:"mediaType"`
	} `json:"layerSelector"`
}

// sourceRef is spec.ref of a GitRepository or an OCIRepository.
type sourceRef struct {
	Commit       string `json:"commit"`
	Name         string `json:"name"`
	Digest       string `json:"digest"`
	Semver       string `json:"semver"`
	SemverFilter string `json:"semverFilter"`
	Tag          string `json:"tag"`
	Branch       string `json:"branch"`
}

type localRef struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// helmChartSpec has the fields of a HelmChart that helm-controller sets, encoded as it encodes
// them. Any other spelling would be an edit, and so a new generation.
type helmChartSpec struct {
	Chart                    string                                `json:"chart"`
	Version                  string                                `json:"version,omitempty"`
	SourceRef                localRef                              `json:"sourceRef"`
	Interval                 metav1.Duration                       `json:"interval"`
	ReconcileStrategy        string                                `json:"reconcileStrategy,omitempty"`
	ValuesFiles              []string                              `json:"valuesFiles,omitempty"`
	IgnoreMissingValuesFiles bool                                  `json:"ignoreMissingValuesFiles,omitempty"`
	Verify                   *helmv2.HelmChartTemplateVerification `json:"verify,omitempty"`
}

// template fills in the defaults, so that specs which mean the same are equal.
func (s helmChartSpec) template() model.ChartTemplate {
	template := model.ChartTemplate{
		SourceKind: s.SourceRef.Kind, SourceName: s.SourceRef.Name, Chart: s.Chart, Version: cmp.Or(s.Version, anyVersion), Interval: s.Interval.Duration,
		Build: model.ChartBuild{ByRevision: s.ReconcileStrategy == strategyRevision, IgnoreMissingValuesFiles: s.IgnoreMissingValuesFiles},
	}
	if len(s.ValuesFiles) > 0 {
		template.Build.ValuesFiles = s.ValuesFiles
	}
	if s.Verify != nil {
		template.VerifyProvider = cmp.Or(s.Verify.Provider, defaultVerifier)
		if s.Verify.SecretRef != nil {
			template.VerifySecret = s.Verify.SecretRef.Name
		}
	}
	return template
}

// specOf is the reverse of template.
func specOf(template model.ChartTemplate) helmChartSpec {
	spec := helmChartSpec{
		Chart: template.Chart, Version: template.Version, SourceRef: localRef{template.SourceKind, template.SourceName},
		Interval: metav1.Duration{Duration: template.Interval}, ReconcileStrategy: strategyChartVersion,
		ValuesFiles: template.Build.ValuesFiles, IgnoreMissingValuesFiles: template.Build.IgnoreMissingValuesFiles,
	}
	if template.Build.ByRevision {
		spec.ReconcileStrategy = strategyRevision
	}
	if template.VerifyProvider != "" {
		spec.Verify = &helmv2.HelmChartTemplateVerification{Provider: template.VerifyProvider}
		if template.VerifySecret != "" {
			spec.Verify.SecretRef = &meta.LocalObjectReference{Name: template.VerifySecret}
		}
	}
	return spec
}

type sourceStatus struct {
	ObservedGeneration int64              `json:"observedGeneration"`
	Conditions         []metav1.Condition `json:"conditions"`
	Artifact           artifact           `json:"artifact"`
	// SourceRevision is in a HelmChart. For git it reads like main@sha1:<commit>.
	SourceRevision string `json:"observedSourceArtifactRevision"`
}

func sourceObjectOf(listed *unstructured.Unstructured) *sourceObject {
	object := &sourceObject{requestedAt: listed.GetAnnotations()[meta.ReconcileRequestAnnotation]}
	object.Kind = listed.GetKind()
	object.ObjectMeta = metav1.ObjectMeta{
		Namespace: listed.GetNamespace(), Name: listed.GetName(), UID: listed.GetUID(), Generation: listed.GetGeneration(),
		ResourceVersion: listed.GetResourceVersion(), DeletionTimestamp: listed.GetDeletionTimestamp(),
	}
	if object.Kind == kindHelmChart {
		object.Labels, object.Annotations = listed.GetLabels(), map[string]string{}
		maps.Copy(object.Annotations, listed.GetAnnotations())
		delete(object.Annotations, corev1.LastAppliedConfigAnnotation)
		delete(object.Annotations, meta.ReconcileRequestAnnotation)
	}
	var status sourceStatus
	rawSpec, _ := listed.Object["spec"].(map[string]any)
	rawStatus, _ := listed.Object["status"].(map[string]any)
	decode := runtime.DefaultUnstructuredConverter.FromUnstructured
	if err := errors.Join(decode(rawSpec, &object.spec), decode(rawStatus, &status)); err != nil {
		object.unreadable = err.Error()
	}
	rawRef, _ := rawSpec["ref"].(map[string]any)
	object.fields = slices.Concat(setFields("spec.", rawSpec), setFields("spec.ref.", rawRef))
	object.notReady = whyNotReady(object, status)
	if object.notReady == "" {
		object.artifact = status.Artifact
	}
	if object.spec.SourceRef.Kind == kindGitRepository {
		object.commit = status.SourceRevision[strings.LastIndex(status.SourceRevision, ":")+1:]
	}
	return object
}

// setFields leaves out a field that is false, or an empty string or list.
func setFields(prefix string, fields map[string]any) (paths []string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := fields[name]
		if list, isList := value.([]any); value != nil && value != false && value != "" && (!isList || len(list) > 0) {
			paths = append(paths, prefix+name)
		}
	}
	return paths
}

// These say why a source is not ready although nothing has failed.
const (
	notReconciled = "source-controller has not reconciled its latest generation"
	noArtifact    = "it has no artifact"
	notApplied    = "it is not yet as spec.chart describes it"
)

// whyNotReady is empty if the artifact may be used. That does not depend on Ready, which is
// false while the source's server is down, and the last artifact then goes on serving.
func whyNotReady(object *sourceObject, status sourceStatus) string {
	var failure string
	if ready := apimeta.FindStatusCondition(status.Conditions, meta.ReadyCondition); ready != nil && ready.Status == metav1.ConditionFalse {
		failure = ready.Message
	}
	stalled := apimeta.FindStatusCondition(status.Conditions, meta.StalledCondition)
	// Whatever makes an ExternalArtifact promises nothing but the artifact.
	reconciled := object.Kind != kindExternalArtifact
	switch {
	case reconciled && status.ObservedGeneration != object.Generation:
		return cmp.Or(failure, notReconciled)
	case reconciled && stalled != nil && stalled.Status == metav1.ConditionTrue:
		return cmp.Or(stalled.Message, "it is stalled")
	case status.Artifact.URL == "":
		return cmp.Or(failure, noArtifact)
	}
	return ""
}

func (o *sourceObject) String() string {
	return fmt.Sprintf("%s %s/%s", o.Kind, o.Namespace, o.Name)
}

// differsFrom reports whether a HelmRelease could tell two versions of an object apart.
func (o *sourceObject) differsFrom(other *sourceObject) bool {
	a, b := *o, *other
	a.ResourceVersion, b.ResourceVersion = "", ""
	a.requestedAt, b.requestedAt, a.commit, b.commit = "", "", "", ""
	return !reflect.DeepEqual(a, b)
}
