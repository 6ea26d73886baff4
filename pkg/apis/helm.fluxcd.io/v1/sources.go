package v1

// ChartSource is a git repository (git, ref, path) or a Helm repository
// (repository, name, version).
type ChartSource struct {
	// Git is the URL of a git repository.
	Git string `json:"git,omitempty"`
	// Ref is a branch, tag or commit. It defaults to --git-default-ref.
	Ref string `json:"ref,omitempty"`
	// Path is the chart's folder in the git repository.
	Path string `json:"path,omitempty"`
	// SecretRef names a Secret with the git credentials.
	SecretRef *ObjectReference `json:"secretRef,omitempty"`
	// SkipDepUpdate uses only the dependencies that are already in the chart.
	SkipDepUpdate bool `json:"skipDepUpdate,omitempty"`

	// Repository is the URL of a Helm repository.
	Repository string `json:"repository,omitempty"`
	// Name is the chart's name in the Helm repository.
	Name string `json:"name,omitempty"`
	// Version is the chart's version in the Helm repository.
	Version string `json:"version,omitempty"`
	// ChartPullSecret names a Secret with the Helm repository's credentials.
	ChartPullSecret *LocalObjectReference `json:"chartPullSecret,omitempty"`
}

// LocalObjectReference names an object in the namespace of the HelmRelease.
type LocalObjectReference struct {
	Name string `json:"name"`
}

// ObjectReference names an object.
type ObjectReference struct {
	Name string `json:"name"`
	// Namespace defaults to that of the HelmRelease.
	Namespace string `json:"namespace,omitempty"`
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
