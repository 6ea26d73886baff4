package claims

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Kind is what sort of thing is claimed.
type Kind string

// The kinds of claim.
const (
	Release Kind = "release"
	Chart   Kind = "chart"
	// Bindings marks the one Lease that holds the CRD bindings. It is no claim.
	Bindings Kind = "bindings"
	// Refresh marks the Lease through which a standby asks its leader to refresh mirrors.
	// It is no claim either.
	Refresh Kind = "relay"
)

// Key identifies something that can be claimed.
type Key struct {
	Kind Kind
	// Lease is the name of the claim's Lease.
	Lease string
	// What says in plain words what is claimed.
	What string
	// Contested is set for a chart source that differently named releases share.
	Contested bool
}

// newKey hashes the parts into the Lease's name. That is a stored format: after a change,
// the operator would find none of the claims that exist.
func newKey(kind Kind, what string, parts ...string) Key {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return Key{Kind: kind, What: what, Lease: fmt.Sprintf("helm-%s-%x", kind, sum[:16])}
}

// in returns the key of the same thing in a cluster. The cluster follows the hash, so that
// a Lease can be matched to a HelmRelease whose cluster is not known.
func (k Key) in(cluster string) Key {
	if cluster != "" {
		k.Lease += "-" + cluster
	}
	return k
}

// withoutCluster returns the name that a claim's Lease would have in the operator's own cluster.
func withoutCluster(lease string) string {
	parts := strings.SplitN(lease, "-", 4)
	return strings.Join(parts[:min(len(parts), 3)], "-")
}

// ReleaseKey is the key of a Helm release.
func ReleaseKey(release model.ReleaseID) Key {
	return newKey(Release, "release "+release.Describe(), release.Namespace, release.Name).in(release.Cluster)
}

// releaseKeys returns the keys of the two names of a release: that of its records, and that by
// which its objects know it. Two releases that shared the second would both own those objects.
func releaseKeys(records, marked model.ReleaseID) []Key {
	switch {
	case records.IsZero():
		return nil
	case records == marked:
		return []Key{ReleaseKey(records)}
	}
	return []Key{ReleaseKey(records), ReleaseKey(marked)}
}

func wantedKeys(def *model.Def) []Key { return releaseKeys(def.Release, def.Marked()) }

func installedKeys(def *model.Def) []Key { return releaseKeys(def.Installed, def.InstalledMarked()) }

func hasLease(keys []Key, lease string) bool {
	return slices.ContainsFunc(keys, func(key Key) bool { return key.Lease == lease })
}

// Scope says how far a claim on a chart source excludes other HelmReleases.
type Scope string

// The scopes, from narrow to wide.
const (
	ScopeRelease   Scope = "release"
	ScopeNamespace Scope = "namespace"
	ScopeCluster   Scope = "cluster"
)

// ParseScope checks the name of a scope.
func ParseScope(name string) (Scope, error) {
	if scope := Scope(name); scope == ScopeRelease || scope == ScopeNamespace || scope == ScopeCluster {
		return scope, nil
	}
	return "", fmt.Errorf("%q is not a scope: use release, namespace or cluster", name)
}

// Policy gives each chart source its scope.
type Policy struct {
	scope     Scope
	exclusive []glob.Glob
}

// urlPrefix is the scheme and user of a URL, which a source's name leaves out.
var urlPrefix = regexp.MustCompile(`^[a-z+]+://([^/@]*@)?`)

// NewPolicy returns a policy under which the sources that match one of the
// exclusive patterns have the cluster scope, and all others the given one.
func NewPolicy(scope Scope, exclusive []string) (Policy, error) {
	policy := Policy{scope: scope}
	for _, pattern := range exclusive {
		compiled, err := glob.Compile(normalisePattern(pattern))
		if err != nil || strings.TrimSpace(pattern) == "" {
			return Policy{}, fmt.Errorf("%q is not a pattern: write one like '*/cert-manager'", pattern)
		}
		policy.exclusive = append(policy.exclusive, compiled)
	}
	return policy, nil
}

// normalisePattern lets a pattern be written as the URL in the manifests is.
func normalisePattern(pattern string) string {
	pattern = strings.TrimSpace(pattern)
	if user, rest, ok := strings.Cut(pattern, "@"); ok && !strings.Contains(user, "/") {
		pattern = strings.Replace(rest, ":", "/", 1)
	}
	pattern = urlPrefix.ReplaceAllString(strings.ToLower(pattern), "")
	return strings.TrimSuffix(strings.Replace(pattern+"/", ".git/", "/", 1), "/")
}

// SourceKey is the key of a Def's chart source. It fails for an invalid source.
func (p Policy) SourceKey(def *model.Def) (Key, error) {
	repository, chart := def.Chart.Name.Repository, def.Chart.Name.Chart
	if def.Chart.Name == (model.ChartName{}) {
		return Key{}, errors.New("the chart source is invalid, and cannot be claimed")
	}
	source, release := path.Join(repository, chart), def.Release
	scope := p.scope
	if slices.ContainsFunc(p.exclusive, func(g glob.Glob) bool { return g.Match(strings.ToLower(source)) }) {
		scope = ScopeCluster
	}
	var within, where string
	switch scope {
	case ScopeCluster:
		where = "in this cluster"
	case ScopeNamespace:
		within = def.Marked().Namespace
		where = "in namespace " + within
	default:
		within, where = release.String(), "for release "+release.String()
	}
	if release.Cluster != "" {
		where = strings.TrimSpace(strings.TrimPrefix(where, "in this cluster") + " in cluster " + release.Cluster)
	}
	key := newKey(Chart, "chart "+source+" "+where, repository, chart, within).in(release.Cluster)
	key.Contested = scope == ScopeCluster || scope == ScopeNamespace
	return key, nil
}
