package source

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/helmoperator/helm-operator/internal/model"
)

// suffixLength is how many digits of a commit or a digest go into a chart's version.
const suffixLength = 12

// withSuffix returns a version whose build metadata is the suffix. Like Flux it drops a leading v.
func withSuffix(version, suffix string) (string, error) {
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return "", fmt.Errorf("the chart's version %q is not a semantic version", version)
	}
	suffixed, err := parsed.SetMetadata(suffix)
	if err != nil {
		return "", fmt.Errorf("%q cannot be added to the chart's version: %w", suffix, err)
	}
	return suffixed.String(), nil
}

// trackDigest takes the digest from a chart's Revision.
func trackDigest(chart Chart, tracking model.DigestTracking) (Chart, error) {
	if tracking == model.DigestIgnored {
		return chart, nil
	}
	version, digest, err := versionAtRevision(chart.Version(), chart.Revision)
	if err != nil {
		return Chart{}, &model.SourceError{Reason: model.ReasonChartMutateError, Err: err}
	}
	chart.OCIDigest = digest
	if tracking == model.DigestInVersion {
		chart.Chart = chart.WithVersion(version)
	}
	return chart, nil
}

// versionAtRevision takes a revision of the form [<tag>@]<algorithm>:<digits>. It returns the version with
// the first digits as its suffix, and what helm-controller records as the digest: the part
// after a tag that is a version, and otherwise the whole revision.
func versionAtRevision(version, revision string) (suffixed, digest string, err error) {
	digest = revision
	tag, afterTag, _ := strings.Cut(revision, "@")
	// A tag cannot hold a plus, so Helm writes an underscore.
	if tagged, err := semver.NewVersion(strings.ReplaceAll(tag, "_", "+")); err == nil {
		if own, err := semver.NewVersion(version); err == nil && !own.Equal(tagged) {
			return "", "", fmt.Errorf("the tag %s holds version %s of the chart: push it under its own version", tag, version)
		}
		digest = afterTag
	}
	_, digits, _ := strings.Cut(digest, ":")
	if len(digits) < suffixLength || strings.Contains(digits, ":") {
		return "", "", fmt.Errorf("the revision %q does not end in a digest such as sha256:<digits>", revision)
	}
	suffixed, err = withSuffix(version, digits[:suffixLength])
	return suffixed, digest, err
}
