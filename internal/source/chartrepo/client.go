package chartrepo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/singleflight"
	"k8s.io/utils/clock"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/helmoperator/helm-operator/internal/base/memo"
	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

const (
	maxArchiveSize    = 32 << 20
	maxProvenanceSize = 1 << 20
	// missAge is how recent a listing must be to prove that a version is absent.
	missAge = time.Second
)

// Options configure a Client.
type Options struct {
	Network transport.Network
	Logger  log.Logger
	// Imports are the paths of Helm's repositories.yaml files.
	Imports []string
	// WithholdImportedCredentials uses only the name, URL and TLS trust of an imported
	// repository, so that tenants cannot borrow the operator's logins.
	WithholdImportedCredentials bool
	// MaxAge is how long an index or a tag is used before it is checked again.
	MaxAge time.Duration
	// CacheDir holds up to CacheSize bytes of charts. The Client deletes those that
	// an earlier one left there, and nothing else.
	CacheDir  string
	CacheSize int64
	// KeepDir, if set, keeps charts for later processes too.
	KeepDir string
	// Clock is the real one if nil.
	Clock clock.PassiveClock
}

// Client is safe for concurrent use.
type Client struct {
	options   Options
	indexes   memo.Table[string, *index]
	tags      memo.Table[string, []string]
	manifests memo.Table[string, *tagLookup]
	downloads singleflight.Group
	cache     *cache
}

// NewClient checks that the imports can be read.
func NewClient(options Options) (*Client, error) {
	if options.Clock == nil {
		options.Clock = clock.RealClock{}
	}
	c := &Client{options: options}
	c.indexes.Clock, c.tags.Clock, c.manifests.Clock = options.Clock, options.Clock, options.Clock
	keptArchives(options.KeepDir).expire(options.Clock.Now())
	_, err := c.readImports()
	if err == nil {
		c.cache, err = newCache(options.CacheDir, options.CacheSize)
	}
	return c, err
}

// Expire forgets the listings that nobody has used since the given time.
func (c *Client) Expire(unusedSince time.Time) {
	c.indexes.Expire(unusedSince)
	c.tags.Expire(unusedSince)
	c.manifests.Expire(unusedSince)
}

// Package is one version of a chart in a repository.
type Package struct {
	Name, Version string
	// Outage is why the repository could not be asked, if the package is from its
	// last good listing.
	Outage error

	repository Repository
	// digest is "sha256:...", or empty if the index gives none.
	digest string
	// unchecked accepts an archive whose digest is not the one in the index.
	unchecked bool
	// url is set for a Helm repository, and the rest for a registry.
	url, path                   string
	manifest, chart, provenance ocispec.Descriptor
}

// ID changes with the package's content, and with the credentials that reach it.
func (p *Package) ID() string {
	return transport.Fingerprint(p.repository.id, p.Name, p.Version, p.url, p.digest, p.provenance.Digest, p.unchecked)
}

// WithoutDigestCheck returns a package whose archive need not have the digest that
// the index gives. It has an ID of its own, so its download serves nobody who
// checks. A registry's digest is the address of the content, and is always checked.
func (p *Package) WithoutDigestCheck() *Package {
	unchecked := *p
	unchecked.unchecked = true
	return &unchecked
}

func (p *Package) String() string {
	return fmt.Sprintf("chart %s %s from %s", p.Name, p.Version, p.repository)
}

// Resolve picks the version of a chart that fits wanted, from a listing no older
// than notBefore. While the repository is down, its last good listing serves.
func (c *Client) Resolve(ctx context.Context, repository Repository, name, wanted string, notBefore time.Time) (*Package, error) {
	resolve := c.resolveInIndex
	if repository.url.Scheme == "oci" {
		resolve = c.resolveInRegistry
	}
	if oldest := c.options.Clock.Now().Add(-c.options.MaxAge); notBefore.Before(oldest) {
		notBefore = oldest
	}
	return c.resolveWith(repository, name, notBefore, func(notBefore time.Time) (*Package, error) { return resolve(ctx, repository, name, wanted, notBefore) })
}

// resolveWith asks again if an old listing lacks the chart, and names the chart in an error or an outage.
func (c *Client) resolveWith(repository Repository, name string, notBefore time.Time, resolve func(notBefore time.Time) (*Package, error)) (*Package, error) {
	recent := c.options.Clock.Now().Add(-missAge)
	found, err := resolve(notBefore)
	if _, missed := errors.AsType[miss](err); missed && notBefore.Before(recent) {
		found, err = resolve(recent)
	}
	if err != nil {
		return nil, fmt.Errorf("chart %s in %s: %w", name, repository, err)
	}
	if found.Outage != nil {
		found = found.withOutage(fmt.Errorf("chart %s in %s: %w", name, repository, found.Outage))
	}
	return found, nil
}

// withOutage returns the package with its Outage set, unless that is nil. It makes a
// copy, because releases share the original.
func (p *Package) withOutage(outage error) *Package {
	if outage == nil {
		return p
	}
	stale := *p
	stale.Outage = outage
	return &stale
}

// miss marks a chart or version that a listing does not have.
type miss struct{ error }

func (m miss) Unwrap() error { return m.error }

// refused reports whether the server answered no, as opposed to being down. The last good
// listing is then not used, because it would hide a revoked password or a deleted chart.
func refused(err error) bool {
	var code int
	if status, ok := errors.AsType[*transport.StatusError](err); ok {
		code = status.Code
	} else if status, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		code = status.StatusCode
	}
	return errors.Is(err, errdef.ErrNotFound) ||
		slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone}, code)
}

// noteOutage logs a failure that the last good listing makes up for.
func (c *Client) noteOutage(repository Repository, err error) {
	if err != nil && !refused(err) {
		_ = level.Warn(c.options.Logger).Log("msg", "the repository did not answer; its last listing stays in use",
			"repository", repository.String(), "err", redact.URLs(err.Error()))
	}
}

// Archive returns a package's .tgz, checked against its digest.
func (c *Client) Archive(ctx context.Context, p *Package) ([]byte, error) {
	if archive := c.cache.get(p.ID()); archive != nil {
		return archive, nil
	}
	kept := keptArchives(c.options.KeepDir)
	if archive := kept.get(p.digest, c.options.Clock.Now()); archive != nil {
		return archive, nil
	}
	download := c.downloadFromIndex
	if p.url == "" {
		download = c.downloadFromRegistry
	}
	return c.shareDownload(ctx, p.ID(), func(ctx context.Context) ([]byte, error) {
		archive, err := download(ctx, p)
		if err == nil {
			c.cache.put(p.ID(), archive)
			kept.put(archive)
		}
		return archive, err
	})
}

func (c *Client) shareDownload(ctx context.Context, key string, download func(context.Context) ([]byte, error)) ([]byte, error) {
	var done singleflight.Result
	// Start the download inside the wait, where the context carries no worker slot. The
	// download may outlive this caller, so it must not release the caller's slot.
	err := worker.Wait(ctx, func(ctx context.Context) (err error) {
		done, err = worker.Receive(ctx, c.downloads.DoChan(key, func() (any, error) { return download(context.WithoutCancel(ctx)) }))
		return err
	})
	if err != nil {
		return nil, err
	}
	content, _ := done.Val.([]byte)
	return content, done.Err
}
