package chartrepo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/repo"

	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/internal/source/version"
)

func (c *Client) resolveInIndex(ctx context.Context, repository Repository, name, wanted string, notBefore time.Time) (*Package, error) {
	listing, fetchErr := c.indexes.Get(ctx, repository.id, notBefore, func(ctx context.Context, last *index) (*index, error) {
		fetched, err := c.fetchIndex(ctx, repository, last)
		if err != nil {
			err = fmt.Errorf("fetching index.yaml: %w", err)
		}
		if last != nil {
			c.noteOutage(repository, err)
		}
		return fetched, err
	})
	if listing == nil || refused(fetchErr) {
		return nil, fetchErr
	}
	found, err := listing.find(name, wanted)
	if err != nil {
		// If the fetch failed, report that: the version may be in the index that we did not get.
		return nil, cmp.Or(fetchErr, error(miss{err}))
	}
	location, err := repo.ResolveReferenceURL(repository.url.String(), found.url)
	if err != nil {
		return nil, fmt.Errorf("the index gives version %s a URL that cannot be parsed", found.version)
	}
	if strings.HasPrefix(location, "oci://") {
		p, err := c.followToRegistry(ctx, repository, location, found.version, notBefore)
		if err != nil {
			return nil, transport.NoOutage(err)
		}
		return p.withOutage(fetchErr), nil
	}
	p := &Package{Name: name, Version: found.version, Outage: fetchErr, repository: repository, url: location}
	if found.digest != "" {
		p.digest = "sha256:" + strings.ToLower(strings.TrimPrefix(found.digest, "sha256:"))
	}
	return p, nil
}

// followToRegistry serves an index entry whose URL is oci://host/path/name, with or
// without a :tag and an @digest. With neither, the tag is the entry's version.
func (c *Client) followToRegistry(ctx context.Context, from Repository, location, entryVersion string, notBefore time.Time) (*Package, error) {
	slash := strings.LastIndex(location, "/")
	nameAndTag, digest, _ := strings.Cut(location[slash+1:], "@")
	name, tag, _ := strings.Cut(nameAndTag, ":")
	tag = strings.ReplaceAll(cmp.Or(tag, entryVersion), "_", "+")
	registry, err := c.Repository(location[:slash], name, map[string][]byte{DockerConfigKey: from.dockerConfig})
	if err != nil {
		return nil, err
	}
	if registry.url.Host == from.url.Host && from.url.Scheme == "https" {
		registry.credentials, registry.id = from.credentials, transport.Fingerprint(registry.id, from.id)
	}
	if digest == "" && version.Exact(tag) {
		// This also finds the tag if it is spelt with a "v".
		return c.resolveInRegistry(ctx, registry, name, tag, notBefore)
	}
	found, err := c.manifest(ctx, registry, name, cmp.Or(digest, tag), notBefore)
	if err != nil {
		return nil, err
	}
	listed := *found
	listed.Version = entryVersion
	return &listed, nil
}

// fetchIndex asks only for an index that differs from the last.
func (c *Client) fetchIndex(ctx context.Context, repository Repository, last *index) (*index, error) {
	session, err := c.options.Network.Open(ctx, repository.url, repository.credentials)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	var conditions http.Header
	if last != nil {
		conditions = last.conditions
	}
	response, err := session.Send(http.MethodGet, repository.url.JoinPath("index.yaml").String(), conditions, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified && last != nil {
		return last, nil
	}
	parsed, err := parseIndex(transport.Limit(response.Body, maxIndexSize))
	if err != nil {
		return nil, session.Explain(err)
	}
	parsed.conditions = conditionsFor(response.Header)
	return parsed, nil
}

func conditionsFor(header http.Header) http.Header {
	if tag := header.Get("ETag"); tag != "" {
		return http.Header{"If-None-Match": {tag}}
	}
	// Last-Modified counts in seconds. If the index changed in the second of this answer, it
	// may change again within that second, and a conditional request would miss it.
	if modified := header.Get("Last-Modified"); modified != "" && modified != header.Get("Date") {
		return http.Header{"If-Modified-Since": {modified}}
	}
	return nil
}

func (c *Client) downloadFromIndex(ctx context.Context, p *Package) ([]byte, error) {
	archive, err := c.download(ctx, p.repository, p.url, maxArchiveSize)
	if err != nil {
		return nil, fmt.Errorf("downloading it: %w", err)
	}
	if actual := digestOf(archive); p.digest != "" && actual != p.digest && !p.unchecked {
		return nil, fmt.Errorf("its digest is %s, and the index says %s: publish it again, or set spec.chart.skipDigestCheck to use it as it is",
			actual, p.digest)
	}
	return archive, nil
}

func (c *Client) provenanceFromIndex(ctx context.Context, p *Package) ([]byte, error) {
	location, err := url.Parse(p.url)
	if err != nil {
		return nil, err
	}
	location.Path, location.RawPath = location.Path+".prov", ""
	return c.download(ctx, p.repository, location.String(), maxProvenanceSize)
}

func (c *Client) download(ctx context.Context, repository Repository, location string, limit int64) ([]byte, error) {
	session, err := c.options.Network.Open(ctx, repository.url, repository.credentials)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	// Accept starts as Helm's does. Accept-Encoding is set because a server may label a .tgz
	// as compressed in transit, and Go would then unpack it and change its digest.
	return session.Download(location, http.Header{"Accept": {"application/gzip,application/octet-stream,*/*;q=0.1"}, "Accept-Encoding": {"identity"}}, limit)
}

func digestOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }
