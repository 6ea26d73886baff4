package model

// ChartSource says where a chart comes from. Each kind of source is one pointer
// field, and exactly one of them is set.
type ChartSource struct {
	Git      *GitChart
	Packaged *PackagedChart

	// Name is what a claim on the source is about. It is zero if the source is invalid.
	Name ChartName
	// PullSecret holds the credentials for Helm repositories and registries, if any.
	PullSecret *SecretRef
	// VerifySecret, if set, holds the public keys of which one must have signed the chart.
	VerifySecret *SecretRef
	// SkipDigestCheck accepts an archive whose digest is not the one in the repository's index.
	SkipDigestCheck bool
	// SkipDependencyUpdate has a chart that is not packaged use only the dependencies in its folder.
	SkipDependencyUpdate bool
}

// ChartName names a chart whatever its ref or version, and however its URL is spelled.
// The names of Leases are hashes of it.
type ChartName struct {
	// Repository is the host and path, in their canonical form.
	Repository string
	// Chart is the chart's folder, or its name.
	Chart string
}

// GitChart is a chart in a folder of a git repository.
type GitChart struct {
	URL, Path string
	// Ref is a branch, tag or commit. Semver is a range of tags, and wins over it.
	// With neither, the operator's default applies.
	Ref, Semver string
	// Secret holds the credentials for the repository, if any.
	Secret *SecretRef
}

// PackagedChart is a chart in a Helm repository or an OCI registry.
type PackagedChart struct {
	Repository, Name string
	// Version may be a range. Empty means the newest.
	Version string
}

// SecretRef names a Secret.
type SecretRef struct {
	Namespace, Name string
	// Field is where the HelmRelease names it, for messages.
	Field string
}

// ValuesKind says what a ValuesSource reads.
type ValuesKind string

// The kinds. An entry that names nothing to read has the empty kind.
const (
	ValuesFromConfigMap ValuesKind = "ConfigMap"
	ValuesFromSecret    ValuesKind = "Secret"
	ValuesFromURL       ValuesKind = "URL"
	ValuesFromChartFile ValuesKind = "ChartFile"
)

// ValuesSource is one source of values.
type ValuesSource struct {
	Kind ValuesKind
	// Namespace, Name and Key select the data of a ConfigMap or Secret.
	Namespace, Name, Key string
	// Location is the URL, or the file's path from the chart's folder.
	Location string
	// Optional excuses a source that does not exist.
	Optional bool
	// TargetPath, if set, puts the content at that path as one string.
	TargetPath string
}
