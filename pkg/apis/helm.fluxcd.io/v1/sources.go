package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ChartSource is a git repository (git, ref, path) or a Helm repository
// (repository, name, version).
type ChartSource struct {
	// Git is the URL of a git repository.
	Git string `json:"git,omitempty"`
	// Ref is a branch, tag, full ref or commit. It defaults to --git-default-ref,
	// or to the repository's HEAD where there is no such ref.
	Ref string `json:"ref,omitempty"`
	// Semver, in place of ref, follows the highest tag in a range of versions.
	Semver string `json:"semver,omitempty"`
	// Path is the chart's folder in the git repository.
	Path string `json:"path,omitempty"`
	// SecretRef names a Secret with the git credentials.
	SecretRef *ObjectReference `json:"secretRef,omitempty"`
	// SkipDepUpdate uses only the dependencies that are already in the chart.
	SkipDepUpdate bool `json:"skipDepUpdate,omitempty"`

	// Repository is the URL of a Helm repository, or an oci:// registry path.
	Repository string `json:"repository,omitempty"`
	// Name is the chart's name in the Helm repository.
	Name string `json:"name,omitempty"`
	// Version is the chart's version, or a range of versions.
	Version string `json:"version,omitempty"`
	// ChartPullSecret names a Secret with the Helm repository's credentials.
	ChartPullSecret *LocalObjectReference `json:"chartPullSecret,omitempty"`

	// SkipDigestCheck accepts a packaged chart or dependency whose digest is not the
	// one in the repository's index, or that has data after the end of the archive.
	SkipDigestCheck bool `json:"skipDigestCheck,omitempty"`
	// Verify accepts only a signed commit or tag, or a chart with a .prov file.
	Verify *Verification `json:"verify,omitempty"`
}

// Verification says whose signatures are trusted.
type Verification struct {
	// SecretRef names a Secret whose values are PGP or SSH public keys.
	SecretRef LocalObjectReference `json:"secretRef"`
}

// LocalObjectReference names an object in the namespace of the HelmRelease.
type LocalObjectReference struct {
	Name string `json:"name"`
}

// ObjectReference names an object.
type ObjectReference struct {
	// Name is needed unless there is a selector.
	Name string `json:"name,omitempty"`
	// Namespace defaults to that of the HelmRelease.
	Namespace string `json:"namespace,omitempty"`
	// Selector, only in dependsOn and in place of a name, stands for all other HelmReleases of
	// the namespace that have these labels. They have to be healthy as well as ready.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Soak, only in dependsOn, is how long the HelmReleases must have been healthy with their
	// present chart and values, such as 30m.
	Soak string `json:"soak,omitempty"`
}

// ValuesFromSource is one source of values. Set exactly one reference.
type ValuesFromSource struct {
	// ConfigMapKeyRef reads a key of a ConfigMap.
	ConfigMapKeyRef *KeySelector `json:"configMapKeyRef,omitempty"`
	// SecretKeyRef reads a key of a Secret.
	SecretKeyRef *KeySelector `json:"secretKeyRef,omitempty"`
	// ExternalSourceRef reads a URL.
	ExternalSourceRef *ExternalSourceSelector `json:"externalSourceRef,omitempty"`
	// ChartFileRef reads a file that comes with the chart.
	ChartFileRef *ChartFileSelector `json:"chartFileRef,omitempty"`
	// TargetPath puts the content at that path as one string, such as
	// auth.password, instead of reading it as YAML.
	TargetPath string `json:"targetPath,omitempty"`
}

// KeySelector names a key of a ConfigMap or Secret.
type KeySelector struct {
	Name string `json:"name"`
	// Namespace defaults to that of the HelmRelease.
	Namespace string `json:"namespace,omitempty"`
	// Key defaults to values.yaml.
	Key string `json:"key,omitempty"`
	// Optional excuses an object or key that does not exist.
	Optional bool `json:"optional,omitempty"`
}

// ExternalSourceSelector names a values file by URL.
type ExternalSourceSelector struct {
	URL string `json:"url"`
	// Optional excuses a file that does not exist.
	Optional bool `json:"optional,omitempty"`
}

// ChartFileSelector names a values file by its path from the chart's folder.
type ChartFileSelector struct {
	Path string `json:"path"`
	// Optional excuses a file that does not exist.
	Optional bool `json:"optional,omitempty"`
}
