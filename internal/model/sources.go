package model

import "time"

// ChartSource says where a chart comes from. Each kind of source is one pointer
// field, and exactly one of them is set.
type ChartSource struct {
	Git      *GitChart
	Packaged *PackagedChart
	// Object stands for one of the other kinds, which the adapter finds at each pass.
	Object   *ChartObject
	Artifact *ArtifactChart
	OCI      *OCIChart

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
	// Direct is set if the operator fetches what a source object describes.
	Direct *DirectFetch
}

// ChartObject is an object in the cluster that says where a chart comes from.
type ChartObject struct {
	Kind, Namespace, Name string
	// Template is set if the HelmRelease describes the object, which is then a HelmChart.
	Template *ChartTemplate
}

// String gives "Kind namespace/name".
func (o ChartObject) String() string { return o.Kind + " " + o.Namespace + "/" + o.Name }

// Key returns a ChartObject that is equal for all who name the object.
func (o ChartObject) Key() ChartObject {
	o.Template = nil
	return o
}

// The kinds of source object that the core tells apart. The charts of a HelmRepository have names and
// versions. In any other SourceKind they have paths and revisions.
const (
	KindHelmChart      = "HelmChart"
	KindHelmRepository = "HelmRepository"
	KindGitRepository  = "GitRepository"
)

// ChartTemplate is the spec of a HelmChart.
type ChartTemplate struct {
	// SourceKind and SourceName name a source in the HelmChart's namespace.
	SourceKind, SourceName string
	// Chart is a name or a path. Version may be a range.
	Chart, Version string
	Interval       time.Duration
	Build          ChartBuild
	// VerifyProvider is empty if the chart is not verified.
	VerifyProvider, VerifySecret string
}

// ChartBuild says how a fetched chart is changed.
type ChartBuild struct {
	// ByRevision adds the commit to the chart's version.
	ByRevision bool
	// ValuesFiles are merged in order, and replace the chart's values.yaml.
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
}

// ArtifactChart is a packaged chart that another controller serves.
type ArtifactChart struct {
	// Of is the object that has the artifact, for messages.
	Of                    string
	URL, Digest, Revision string
	// Commit is that of the git repository from which the chart was built, if it was.
	Commit   string
	Tracking DigestTracking
}

// DigestTracking says what is done with the digest in a chart's revision.
type DigestTracking int

// The kinds of DigestTracking.
const (
	// DigestIgnored is for a revision that has no digest.
	DigestIgnored DigestTracking = iota
	// DigestRecorded has the digest go into the status.
	DigestRecorded
	// DigestInVersion also adds it to the chart's version, so that a tag that moves is an upgrade.
	DigestInVersion
)

// OCIChart is a chart at a reference in one repository of a registry.
type OCIChart struct {
	URL string
	// One of Digest, Semver and Tag is set. SemverFilter is a regular expression that the tags in the range must match.
	Digest, Semver, SemverFilter, Tag string
	Tracking                          DigestTracking
}

// DirectFetch is what a source object asks for beyond the place of the chart.
type DirectFetch struct {
	// Of is the source object, for messages.
	Of string
	// Interval is the time between two looks at the source. RequestedAt is when someone last asked for one.
	Interval    time.Duration
	RequestedAt time.Time
	// Suspend keeps the chart that was fetched last.
	Suspend bool
	// CertSecret holds a CA and a client certificate, if any.
	CertSecret *SecretRef
	// PlainHTTP allows a registry without TLS. PassCredentials sends them to every host that an index names.
	PlainHTTP, PassCredentials bool
	// Ignore has patterns, as in .gitignore, of files that a chart from git is without.
	Ignore string
	Build  ChartBuild
	// ValuesSuffix is added to the chart's version if it has ValuesFiles.
	ValuesSuffix string
}

// SourceError is a failure to get a chart for which the status has a reason of its own.
type SourceError struct {
	// Reason, Stalled and Awaited are those of a Failure.
	Reason           string
	Stalled, Awaited bool
	Err              error
}

func (e *SourceError) Error() string { return e.Err.Error() }
func (e *SourceError) Unwrap() error { return e.Err }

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
	// IgnoreBinaryData has a key in a ConfigMap's binaryData count as missing.
	IgnoreBinaryData bool
	// TargetPath, if set, puts the content at that path, in the way that Syntax says.
	TargetPath string
	Syntax     TargetSyntax
}

// TargetSyntax says how a target path and its content are read.
type TargetSyntax int

// The kinds of TargetSyntax. The last two also set the value after the inline values are merged in, and
// merge those again at the end.
const (
	// AsString takes the content as one string, which the inline values override.
	AsString TargetSyntax = iota
	// AsSet reads both as `helm --set` does. Content in quotes is read as by --set-string.
	AsSet
	// AsSetLiteral reads the path as --set does, and takes the content as one string.
	AsSetLiteral
)
