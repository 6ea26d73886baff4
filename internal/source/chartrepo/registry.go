package chartrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/internal/source/version"
)

const maxTags = 100_000

func (c *Client) resolveInRegistry(ctx context.Context, registry Repository, name, wanted string, notBefore time.Time) (*Package, error) {
	// As in Helm, "1.5" is a tag before it is a range. Some registries also let a
	// user pull and not list.
	if version.LooksLikeOne(wanted) {
		found, err := c.manifest(ctx, registry, name, wanted, notBefore)
		if !errors.Is(err, errNoSuchTag) {
			return found, err
		}
	}
	versions, fetchErr := c.versionsIn(ctx, registry, name, notBefore)
	if refused(fetchErr) {
		return nil, fetchErr
	}
	best, err := version.HighestTag(versions, wanted)
	if err != nil {
		return nil, cmp.Or(fetchErr, error(miss{err}))
	}
	found, err := c.manifest(ctx, registry, name, best, notBefore)
	if err != nil {
		return nil, transport.NoOutage(err)
	}
	return found.withOutage(fetchErr), nil
}

// versionsIn returns the last good listing with an error.
func (c *Client) versionsIn(ctx context.Context, registry Repository, name string, notBefore time.Time) ([]string, error) {
	return c.tags.Get(ctx, registry.id+name, notBefore, func(ctx context.Context, last []string) ([]string, error) {
		versions, err := c.listVersions(ctx, registry, name)
		if last != nil {
			c.noteOutage(registry, err)
		}
		return versions, err
	})
}

func (c *Client) listVersions(ctx context.Context, registry Repository, name string) (versions []string, err error) {
	err = c.withRegistry(ctx, registry, name, func(ctx context.Context, repository *remote.Repository) error {
		pages := 0
		return repository.Tags(ctx, "", func(tags []string) error {
			pages++
			for _, tag := range tags {
				// A tag cannot hold a plus, so Helm writes an underscore.
				versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
			}
			if max(len(versions), pages) > maxTags {
				return fmt.Errorf("it has more than the limit of %d tags", maxTags)
			}
			return nil
		})
	})
	return versions, err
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
	login := registry.credentials
	login.OnChallenge = true
	origin := &url.URL{Scheme: "https", Host: repository.Reference.Host(), Path: registry.url.Path}
	session, err := c.options.Network.Open(ctx, origin, login)
	if err != nil {
		return err
	}
	defer session.Close()
	repository.Client = &auth.Client{
		Client: session.Client, Cache: auth.NewCache(),
		Credential: auth.StaticCredential(origin.Host, auth.Credential{
			Username: login.Username, Password: login.Password, RefreshToken: login.RefreshToken, AccessToken: login.Token,
		}),
	}
	err = fn(session.Context, repository)
	if errors.Is(err, http.ErrSchemeMismatch) && (registry.access.PlainHTTP || transport.IsLoopback(registry.url.Hostname())) {
		// Like Docker, allow plain HTTP for a registry on this machine.
		repository.PlainHTTP = true
		err = fn(session.Context, repository)
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return errors.New("the registry wants a login: set " + cmp.Or(registry.access.LoginField, "spec.chart.chartPullSecret"))
	}
	if status, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		err = transport.OutageIfDown(err, status.StatusCode)
	}
	return session.Explain(err)
}
