// Package claims gives each release name and chart source to one HelmRelease
// at a time. A claim is a Lease whose name is a hash of what it claims, so the
// API server's rule that names are unique settles every race.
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
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/base/address"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// Kind is what sort of thing is claimed.
type Kind string

// The kinds of claim.
const (
	Release Kind = "release"
	Chart   Kind = "chart"
	// Bindings marks the one Lease that holds the CRD bindings. It is no claim.
	Bindings Kind = "bindings"
	// Relay marks a Lease through which a standby talks to its leader. Nor is that.
	Relay Kind = "relay"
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

// newKey's hash is a stored format: a change would orphan every Lease.
func newKey(kind Kind, what string, parts ...string) Key {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return Key{Kind: kind, What: what, Lease: fmt.Sprintf("helm-%s-%x", kind, sum[:16])}
}

// ReleaseKey is the key of a Helm release.
func ReleaseKey(release types.NamespacedName) Key {
	return newKey(Release, "release "+release.String(), release.Namespace, release.Name)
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

// SourceKey is the key of the chart source in a HelmRelease's spec.
func (p Policy) SourceKey(hr *v1.HelmRelease) (Key, error) {
	repository, chart, err := locate(hr.Spec.Chart)
	if err != nil {
		return Key{}, err
	}
	source, release := path.Join(repository, chart), hr.WantedRelease()
	scope := p.scope
	if slices.ContainsFunc(p.exclusive, func(g glob.Glob) bool { return g.Match(strings.ToLower(source)) }) {
		scope = ScopeCluster
	}
	var within, where string
	switch scope {
	case ScopeCluster:
		where = "in this cluster"
	case ScopeNamespace:
		within, where = release.Namespace, "in namespace "+release.Namespace
	default:
		within, where = release.String(), "for release "+release.String()
	}
	key := newKey(Chart, "chart "+source+" "+where, repository, chart, within)
	key.Contested = scope == ScopeCluster || scope == ScopeNamespace
	return key, nil
}

// locate names a chart without its ref or version.
func locate(spec v1.ChartSource) (repository, chart string, err error) {
	switch {
	case spec.Git != "" && spec.Repository != "":
		return "", "", errors.New("spec.chart has both git and repository: keep one")
	case spec.Git != "":
		u, err := address.Git(spec.Git)
		if err != nil {
			return "", "", fmt.Errorf("spec.chart.git: %w", err)
		}
		if chart, err = address.Path(spec.Path); err != nil {
			return "", "", fmt.Errorf("spec.chart.path: %w", err)
		}
		return address.Canonical(u), chart, nil
	case spec.Repository != "" && spec.Name != "":
		u, err := address.Repository(spec.Repository)
		if err != nil {
			return "", "", fmt.Errorf("spec.chart.repository: %w", err)
		}
		return address.Canonical(u), spec.Name, nil
	}
	return "", "", errors.New("spec.chart needs git and path, or repository, name and version")
}

// Wants reports whether a HelmRelease has a use for the Lease of that name:
// its spec asks for what the Lease claims, or it has that release installed.
func (p Policy) Wants(hr *v1.HelmRelease, lease string) bool {
	if hr == nil || finishedWith(hr) {
		return false
	}
	if installed, ok := hr.InstalledRelease(); ok && ReleaseKey(installed).Lease == lease {
		return true
	}
	source, err := p.SourceKey(hr)
	return ReleaseKey(hr.WantedRelease()).Lease == lease || (err == nil && source.Lease == lease)
}

// finishedWith reports whether only others' finalizers keep a HelmRelease.
func finishedWith(hr *v1.HelmRelease) bool {
	return hr.DeletionTimestamp != nil && !slices.Contains(hr.Finalizers, v1.Finalizer)
}
