package chartrepo

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/internal/source/version"
)

// Reference selects a manifest in a registry, as spec.ref of an OCIRepository does.
type Reference struct {
	// TagOrDigest is empty if Range picks the highest of the tags that Filter matches.
	TagOrDigest string
	Range       string
	Filter      *regexp.Regexp
}

// ResolveReference is Resolve for a registry, where a tag need not be a version.
func (c *Client) ResolveReference(ctx context.Context, registry Repository, name string, reference Reference, notBefore time.Time) (*Package, error) {
	return c.resolveWith(registry, name, notBefore, func(notBefore time.Time) (*Package, error) {
		return c.resolveReference(ctx, registry, name, reference, notBefore)
	})
}

func (c *Client) resolveReference(ctx context.Context, registry Repository, name string, reference Reference, notBefore time.Time) (*Package, error) {
	if reference.TagOrDigest != "" {
		return c.manifest(ctx, registry, name, reference.TagOrDigest, notBefore)
	}
	versions, fetchErr := c.versionsIn(ctx, registry, name, notBefore)
	if refused(fetchErr) {
		return nil, fetchErr
	}
	versions = slices.DeleteFunc(slices.Clone(versions), func(each string) bool { return !reference.Filter.MatchString(tagOf(each)) })
	best, err := version.HighestTag(versions, reference.Range)
	if err != nil {
		return nil, cmp.Or(fetchErr, error(miss{err}))
	}
	found, err := c.manifest(ctx, registry, name, best, notBefore)
	if err != nil {
		return nil, transport.NoOutage(err)
	}
	return found.withOutage(fetchErr), nil
}

// tagOf writes the plus in a version, which a tag cannot hold, as Helm does.
func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }

// Revision is what source-controller calls a package in a registry: <tag>@<the manifest's
// digest>, or that digest alone if the package was asked for by it.
func (p *Package) Revision() string {
	if strings.Contains(p.Version, ":") {
		return p.Version
	}
	return tagOf(p.Version) + "@" + p.manifest.Digest.String()
}

// Access is what a source object of Flux allows beyond the usual.
type Access struct {
	// PlainHTTP allows a registry without TLS.
	PlainHTTP bool
	// PassCredentials sends the credentials to every host that an index names.
	PassCredentials bool
	// LoginField is where a message says to name the credentials.
	LoginField string
}

// With returns the repository with another Access.
func (r Repository) With(access Access) Repository {
	r.access, r.id = access, transport.Fingerprint(r.id, access)
	r.credentials.AnyOrigin = r.credentials.AnyOrigin || (access.PassCredentials && r.url.Scheme != "oci")
	return r
}
