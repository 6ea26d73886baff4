package v1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HelmRelease describes a Helm release that the operator keeps installed.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=hr;hrs
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Release",type=string,JSONPath=`.status.releaseName`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="ReleaseStatus",type=string,JSONPath=`.status.releaseStatus`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
type HelmRelease struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec HelmReleaseSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	Status HelmReleaseStatus `json:"status,omitempty"`

	// Unreadable says why the object was decoded only in part. It is not stored.
	Unreadable string `json:"-"`
}

// HelmReleaseList is a list of HelmReleases.
//
// +kubebuilder:object:root=true
type HelmReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HelmRelease `json:"items"`
}

// HelmReleaseSpec is the release that should exist.
type HelmReleaseSpec struct {
	// Chart says where the chart comes from.
	Chart ChartSource `json:"chart"`
	// ReleaseName is the name of the Helm release. It defaults to
	// <namespace>-<name>, or to <namespace>-<targetNamespace>-<name> when the
	// two namespaces differ.
	ReleaseName string `json:"releaseName,omitempty"`
	// TargetNamespace holds the release and Helm's records of it. It defaults
	// to the namespace of the HelmRelease.
	TargetNamespace string `json:"targetNamespace,omitempty"`
	// CreateNamespace creates the target namespace if it is missing.
	CreateNamespace bool `json:"createNamespace,omitempty"`
	// ServiceAccountName is the account, in the namespace of the HelmRelease, with
	// whose rights the release is made. It defaults to --default-service-account.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$`
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// KubeConfig leads to the cluster that is to have the release and Helm's records of
	// it. It defaults to the operator's own. Charts and values are still read locally.
	KubeConfig *KubeConfig `json:"kubeConfig,omitempty"`
	// HelmVersion is v3, the default, or v4. With v4 the chart is rendered by Helm 4, applied
	// server-side and waited for by kstatus. A v2 release is reported and left alone.
	// +kubebuilder:validation:Enum=v2;v3;v4
	HelmVersion string `json:"helmVersion,omitempty"`
	// Suspend stops installs, upgrades and rollbacks. Deletion still follows
	// deletionPolicy.
	Suspend bool `json:"suspend,omitempty"`
	// RollbackTo restores one of Helm's revisions. The release stays at it, whatever the chart
	// and values say, until this is removed. `helm-operator rollback` sets it.
	// +kubebuilder:validation:Minimum=1
	RollbackTo int32 `json:"rollbackTo,omitempty"`
	// DeletionPolicy says what becomes of the release when the HelmRelease is
	// deleted or names another release. Unset, a deletion uninstalls it and a
	// rename leaves it running.
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// DependsOn holds an install or upgrade until these HelmReleases are ready.
	DependsOn []ObjectReference `json:"dependsOn,omitempty"`
	// Approval, if Manual, holds each install and upgrade until its plan is approved.
	Approval ApprovalPolicy `json:"approval,omitempty"`
	// Windows, if there are any, hold each install and upgrade until one is open.
	Windows []Window `json:"windows,omitempty"`
	// DriftDetection says what follows an edit of the release's live objects.
	DriftDetection DriftDetection `json:"driftDetection,omitempty,omitzero"`
	// Health says whether the condition Healthy follows the release's objects.
	Health Health `json:"health,omitempty,omitzero"`

	// Timeout bounds each wait and each hook, in seconds. It defaults to 300.
	Timeout *int64 `json:"timeout,omitempty"`
	// MaxHistory is how many revisions to keep: 10 by default, all with 0.
	MaxHistory *int `json:"maxHistory,omitempty"`
	// Wait holds an install or upgrade open until its objects are ready. Unset,
	// it is true if rollback or tests are enabled.
	Wait *bool `json:"wait,omitempty"`
	// ResetValues, when false, makes an upgrade reuse the last release's values.
	ResetValues *bool `json:"resetValues,omitempty"`
	// ForceUpgrade replaces objects instead of patching them.
	ForceUpgrade bool `json:"forceUpgrade,omitempty"`
	// RecreateImmutable deletes an object whose immutable field changes, and creates it anew.
	// It never applies to an object that may hold data.
	RecreateImmutable bool `json:"recreateImmutable,omitempty"`
	// TakeOwnership takes over objects that exist, unless they are another live HelmRelease's.
	TakeOwnership bool `json:"takeOwnership,omitempty"`
	// DisableHooks skips the chart's hooks in an install, upgrade, rollback and uninstall.
	DisableHooks bool `json:"disableHooks,omitempty"`
	// CRDs says what becomes of the chart's crds/ folder. It defaults to Create.
	CRDs CRDPolicy `json:"crds,omitempty"`
	// SkipCRDs is crds: Skip, whatever that field says.
	SkipCRDs bool `json:"skipCRDs,omitempty"`
	// DisableOpenAPIValidation skips the check of rendered objects against the
	// cluster's schemas.
	DisableOpenAPIValidation bool `json:"disableOpenAPIValidation,omitempty"`
	// Rollback says what follows a failed upgrade.
	Rollback Rollback `json:"rollback,omitempty,omitzero"`
	// Test says whether the chart's tests run after an install or upgrade.
	Test Test `json:"test,omitempty,omitzero"`
	// PostRenderers change the rendered objects, in order, before they are applied.
	PostRenderers []PostRenderer `json:"postRenderers,omitempty"`

	// ValueFileSecrets names Secrets with a values.yaml key. They are merged
	// first. Prefer valuesFrom.
	ValueFileSecrets []LocalObjectReference `json:"valueFileSecrets,omitempty"`
	// ValuesFrom lists sources of values. A later one overrides an earlier one.
	ValuesFrom []ValuesFromSource `json:"valuesFrom,omitempty"`
	// Values override those from every other source.
	// +kubebuilder:validation:Type=object
	Values *apiextensionsv1.JSON `json:"values,omitempty"`
}

// KubeConfig says how to reach a cluster.
type KubeConfig struct {
	// SecretRef names the Secret, in the namespace of the HelmRelease, that has the kubeconfig.
	SecretRef KubeConfigSecretRef `json:"secretRef"`
}

// KubeConfigSecretRef names a kubeconfig in a Secret.
type KubeConfigSecretRef struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Key defaults to value, or else value.yaml.
	Key string `json:"key,omitempty"`
}

// DeletionPolicy says what becomes of a release that is no longer wanted.
// +kubebuilder:validation:Enum=Uninstall;Orphan
type DeletionPolicy string

// The deletion policies.
const (
	DeletionPolicyUninstall DeletionPolicy = "Uninstall"
	DeletionPolicyOrphan    DeletionPolicy = "Orphan"
)

// CRDPolicy says what becomes of the CRDs in a chart's crds/ folder.
// +kubebuilder:validation:Enum=Skip;Create;CreateReplace
type CRDPolicy string

// The CRD policies. Only a CRD's owner replaces it.
const (
	CRDsSkip          CRDPolicy = "Skip"
	CRDsCreate        CRDPolicy = "Create"
	CRDsCreateReplace CRDPolicy = "CreateReplace"
)

// Rollback configures the return to the last good revision.
type Rollback struct {
	// Enable rolls back an upgrade that fails or fails its tests.
	Enable bool `json:"enable,omitempty"`
	// Retry tries the upgrade again after a rollback.
	Retry bool `json:"retry,omitempty"`
	// MaxRetries limits those retries: 5 by default, no limit with 0.
	MaxRetries *int64 `json:"maxRetries,omitempty"`
	// Force replaces objects instead of patching them.
	Force bool `json:"force,omitempty"`
	// Recreate deletes the pods of the objects that were rolled back.
	Recreate bool `json:"recreate,omitempty"`
	// DisableHooks skips the chart's rollback hooks.
	DisableHooks bool `json:"disableHooks,omitempty"`
	// Timeout bounds each wait and each hook, in seconds. It defaults to 300.
	Timeout *int64 `json:"timeout,omitempty"`
	// Wait holds the rollback open until its objects are ready.
	Wait bool `json:"wait,omitempty"`
}

// Test configures the chart's Helm tests.
type Test struct {
	// Enable runs the tests after each install and upgrade.
	Enable bool `json:"enable,omitempty"`
	// IgnoreFailures reports a failed test without failing the release.
	IgnoreFailures *bool `json:"ignoreFailures,omitempty"`
	// Timeout bounds each test, in seconds. It defaults to 300.
	Timeout *int64 `json:"timeout,omitempty"`
	// Cleanup deletes the test objects afterwards. It defaults to true.
	Cleanup *bool `json:"cleanup,omitempty"`
}

// PostRenderer is one transformation of the rendered objects.
type PostRenderer struct {
	// Kustomize applies patches and image overrides.
	Kustomize *Kustomize `json:"kustomize,omitempty"`
}

// Kustomize is the part of a kustomization that a post-renderer may set.
type Kustomize struct {
	// Patches are strategic merge or JSON 6902 patches.
	Patches []Patch `json:"patches,omitempty"`
	// Images override the names, tags and digests of container images.
	Images []Image `json:"images,omitempty"`
}

// Patch is a patch and the objects it applies to.
type Patch struct {
	// Patch is the text of the patch, in YAML or JSON.
	Patch string `json:"patch"`
	// Target selects the objects. A strategic merge patch may name its own.
	Target *Selector `json:"target,omitempty"`
}

// Selector picks the rendered objects that match all of its fields.
type Selector struct {
	Group              string `json:"group,omitempty"`
	Version            string `json:"version,omitempty"`
	Kind               string `json:"kind,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	Name               string `json:"name,omitempty"`
	LabelSelector      string `json:"labelSelector,omitempty"`
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// Image overrides one container image.
type Image struct {
	// Name is the image to change, without its tag.
	Name    string `json:"name"`
	NewName string `json:"newName,omitempty"`
	NewTag  string `json:"newTag,omitempty"`
	Digest  string `json:"digest,omitempty"`
}
