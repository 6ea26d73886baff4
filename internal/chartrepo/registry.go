package chartrepo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	helmregistry "helm.sh/helm/v3/pkg/registry"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/helmoperator/helm-operator/internal/version"
	"github.com/helmoperator/helm-operator/internal/web"
)

const (
	maxManifestSize = 4 << 20
	maxTags         = 100_000
)

func (c *Client) resolveInRegistry(ctx context.Context, registry Repository, name, wanted string, notBefore time.Time) (*Package, error) {
	if version.Exact(wanted) {
		// Some registries let a user pull and not list.
		found, err := c.manifest(ctx, registry, name, wanted, notBefore)
		if !errors.Is(err, errdef.ErrNotFound) {
			return found, err
		}
	}
	versions, fetchErr := c.tags.Get(ctx, registry.id+name, notBefore, func(ctx context.Context, last []string) ([]string, error) {
		versions, err := c.listVersions(ctx, registry, name)
		if last != nil {
			c.noteOutage(registry, err)
		}
		return versions, err
	})
	if refused(fetchErr) {
		return nil, fetchErr
	}
	best, err := version.HighestTag(versions, wanted)
	if err != nil {
		return nil, cmp.Or(fetchErr, error(miss{err}))
	}
	return c.manifest(ctx, registry, name, best, notBefore)
}

func (c *Client) listVersions(ctx context.Context, registry Repository, name string) (versions []string, err error) {
	err = c.withRegistry(ctx, registry, name, func(ctx context.Context, repository *remote.Repository) error {
		return repository.Tags(ctx, "", func(tags []string) error {
			for _, tag := range tags {
				// A tag cannot hold a plus, so Helm writes an underscore.
				versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
			}
			if len(versions) > maxTags {
				return fmt.Errorf("it has more than the limit of %d tags", maxTags)
			}
			return nil
		})
	})
	return versions, err
}

// manifest reads the manifest of a tag only if the tag has moved.
func (c *Client) manifest(ctx context.Context, registry Repository, name, tag string, notBefore time.Time) (*Package, error) {
	found, err := c.manifests.Get(ctx, registry.id+name+":"+tag, notBefore, func(ctx context.Context, last *Package) (*Package, error) {
		p := &Package{Name: path.Base(name), Version: tag, repository: registry, path: name}
		err := c.withRegistry(ctx, registry, name, func(ctx context.Context, repository *remote.Repository) (err error) {
			if p.manifest, err = repository.Resolve(ctx, strings.ReplaceAll(tag, "+", "_")); err != nil {
				return err
			}
			if last != nil && last.manifest.Digest == p.manifest.Digest {
				p = last
				return nil
			}
			return p.readLayers(ctx, repository)
		})
		if last != nil {
			c.noteOutage(registry, err)
		}
		return p, err
	})
	if found != nil && !refused(err) {
		return found, nil
	}
	return nil, err
}

func (p *Package) readLayers(ctx context.Context, repository *remote.Repository) error {
	encoded, err := fetchBlob(ctx, repository, p.manifest, maxManifestSize)
	if err != nil {
		return err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(encoded, &manifest); err != nil {
		return fmt.Errorf("the manifest of %s: %w", p.Version, err)
	}
	for _, layer := range manifest.Layers {
		switch layer.MediaType {
		case helmregistry.ChartLayerMediaType, helmregistry.LegacyChartLayerMediaType:
			p.chart, p.digest = layer, layer.Digest.String()
		case helmregistry.ProvLayerMediaType:
			p.provenance = layer
		}
	}
	if p.digest == "" {
		return fmt.Errorf("the tag %s is not a Helm chart", p.Version)
	}
	return nil
}

// fetchBlob also checks the digest.
func fetchBlob(ctx context.Context, repository *remote.Repository, blob ocispec.Descriptor, limit int64) ([]byte, error) {
	if blob.Size > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return content.FetchAll(ctx, repository, blob)
}

func (c *Client) downloadFromRegistry(ctx context.Context, p *Package) ([]byte, error) {
	return c.downloadLayer(ctx, p, p.chart, maxArchiveSize)
}

func (c *Client) provenanceFromRegistry(ctx context.Context, p *Package) ([]byte, error) {
	if p.provenance.Digest == "" {
		return nil, errors.New("it was pushed without one")
	}
	return c.downloadLayer(ctx, p, p.provenance, maxProvenanceSize)
}

func (c *Client) downloadLayer(ctx context.Context, p *Package, layer ocispec.Descriptor, limit int64) (blob []byte, err error) {
	err = c.withRegistry(ctx, p.repository, p.path, func(ctx context.Context, repository *remote.Repository) error {
		blob, err = fetchBlob(ctx, repository, layer, limit)
		return err
	})
	return blob, err
}

// withRegistry runs fn against one chart's repository in a registry.
func (c *Client) withRegistry(ctx context.Context, registry Repository, name string, fn func(context.Context, *remote.Repository) error) error {
	repository, err := remote.NewRepository(registry.url.Host + path.Join("/", registry.url.Path, name))
	if err != nil {
		return err
	}
	// The registry's challenge says where the login goes, so oras sends it.
	login, transport := registry.credentials, registry.credentials
	transport.Username, transport.Password = "", ""
	session, err := c.options.Network.Open(ctx, &url.URL{Scheme: "https", Host: repository.Reference.Host()}, transport)
	if err != nil {
		return err
	}
	defer session.Close()
	repository.Client = &auth.Client{
		Client: session.Client, Cache: auth.NewCache(),
		Credential: auth.StaticCredential(repository.Reference.Host(), auth.Credential{Username: login.Username, Password: login.Password}),
	}
	err = fn(session.Context, repository)
	if errors.Is(err, http.ErrSchemeMismatch) && web.IsLoopback(registry.url.Hostname()) {
		// As Docker has it, a registry on this machine needs no TLS.
		repository.PlainHTTP = true
		err = fn(session.Context, repository)
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return web.Outage(errors.New("the registry wants a login: set spec.chart.chartPullSecret"))
	}
	// oras reports an absent tag or blob as errdef.ErrNotFound, and not as this.
	if _, refused := errors.AsType[*errcode.ErrorResponse](err); refused {
		err = web.Outage(err)
	}
	return session.Explain(err)
}
