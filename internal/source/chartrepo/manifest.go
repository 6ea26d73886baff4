package chartrepo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	helmregistry "helm.sh/helm/v3/pkg/registry"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
)

const (
	maxManifestSize = 4 << 20
	// maxManifests is how many are read through the image index of one tag.
	maxManifests = 64
)

// errNoSuchTag is a registry's answer that it has no such tag or digest.
var errNoSuchTag = errors.New("the registry does not have it")

// tagLookup is what a registry said of a tag: the package, or nil if there is no
// such tag. An absence is remembered like any other answer, so that an outage
// neither hides it nor brings a deleted tag back.
type tagLookup struct{ found *Package }

// manifest finds the package at a reference, which is a tag or a digest.
func (c *Client) manifest(ctx context.Context, registry Repository, name, reference string, notBefore time.Time) (*Package, error) {
	answer, err := c.manifests.Get(ctx, registry.id+name+":"+reference, notBefore, func(ctx context.Context, last *tagLookup) (*tagLookup, error) {
		current := &tagLookup{}
		err := c.withRegistry(ctx, registry, name, func(ctx context.Context, repository *remote.Repository) (err error) {
			current.found, err = readTag(ctx, repository, &Package{Name: path.Base(name), Version: reference, repository: registry, path: name}, last)
			return err
		})
		if last != nil {
			c.noteOutage(registry, err)
		}
		return current, err
	})
	switch {
	case answer == nil || refused(err):
		return nil, err
	case answer.found == nil:
		return nil, miss{fmt.Errorf("%s: %w", reference, errNoSuchTag)}
	}
	return answer.found.withOutage(err), nil
}

// readTag completes p from the manifest of its version, or returns nil if there is none.
//
// A HEAD request, which registries do not count as a pull, tells whether a known
// tag has moved. Some answer it without a digest or not at all, and are then asked
// for the manifest each time.
func readTag(ctx context.Context, repository *remote.Repository, p *Package, last *tagLookup) (*Package, error) {
	// A tag cannot hold a plus, so Helm writes an underscore.
	reference := strings.ReplaceAll(p.Version, "+", "_")
	if last != nil && last.found != nil {
		current, err := repository.Resolve(ctx, reference)
		if _, unanswered := errors.AsType[*url.Error](err); unanswered {
			return nil, err
		}
		if err == nil && current.Digest == last.found.manifest.Digest {
			return last.found, nil
		}
	}
	descriptor, body, err := repository.FetchReference(ctx, reference)
	if errors.Is(err, errdef.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer body.Close()
	if err := checkSize(descriptor, maxManifestSize); err != nil {
		return nil, err
	}
	encoded, err := content.ReadAll(body, descriptor)
	if err != nil {
		return nil, err
	}
	charts, err := chartsIn(ctx, repository, encoded)
	if err != nil {
		return nil, fmt.Errorf("the manifest of %s: %w", p.Version, err)
	}
	chosen, err := chooseChart(charts, p.Name)
	if err != nil {
		return nil, fmt.Errorf("the tag %s %w", p.Version, err)
	}
	p.manifest, p.chart, p.provenance, p.digest = descriptor, chosen.chart, chosen.provenance, chosen.chart.Digest.String()
	return p, nil
}

// chartLayers is what one manifest holds of a chart.
type chartLayers struct {
	name              string
	chart, provenance ocispec.Descriptor
}

// chartsIn returns the chart in a manifest, or those in the manifests that an image
// index lists. Images, signatures and attestations beside them are passed over.
func chartsIn(ctx context.Context, repository *remote.Repository, encoded []byte) (charts []chartLayers, err error) {
	var listed []ocispec.Descriptor
	for next := 0; ; next++ {
		var document struct {
			Layers, Manifests []ocispec.Descriptor
			Annotations       map[string]string
		}
		if err := json.Unmarshal(encoded, &document); err != nil {
			return nil, err
		}
		if found := layersOf(document.Layers); found.chart.Digest != "" {
			found.name = document.Annotations[ocispec.AnnotationTitle]
			charts = append(charts, found)
		}
		listed = append(listed, document.Manifests...)
		if len(listed) > maxManifests {
			return nil, fmt.Errorf("its image index has more than the limit of %d manifests", maxManifests)
		}
		if next == len(listed) {
			return charts, nil
		}
		encoded, err = fetchBlob(ctx, repository.Manifests(), listed[next], maxManifestSize)
		if err != nil {
			return nil, err
		}
	}
}

func layersOf(layers []ocispec.Descriptor) (found chartLayers) {
	for _, layer := range layers {
		switch layer.MediaType {
		case helmregistry.ChartLayerMediaType, helmregistry.LegacyChartLayerMediaType:
			found.chart = layer
		case helmregistry.ProvLayerMediaType:
			found.provenance = layer
		}
	}
	return found
}

// chooseChart picks the chart with the wanted name. If several different ones remain, Helm
// would guess. This fails, because releasing the wrong one deletes the right one's objects.
func chooseChart(charts []chartLayers, name string) (chartLayers, error) {
	if len(charts) == 0 {
		return chartLayers{}, errors.New("is not a Helm chart")
	}
	named := slices.DeleteFunc(slices.Clone(charts), func(c chartLayers) bool { return c.name != name })
	if len(named) > 0 {
		charts = named
	}
	if slices.ContainsFunc(charts, func(c chartLayers) bool { return c.chart.Digest != charts[0].chart.Digest }) {
		return chartLayers{}, errors.New("is an image index of several different charts: give each a tag of its own")
	}
	return charts[0], nil
}

// fetchBlob also checks the digest.
func fetchBlob(ctx context.Context, from content.Fetcher, blob ocispec.Descriptor, limit int64) ([]byte, error) {
	if err := checkSize(blob, limit); err != nil {
		return nil, err
	}
	// The digest comes from the server, and goes into a URL.
	if err := blob.Digest.Validate(); err != nil {
		return nil, fmt.Errorf("the digest %q: %w", blob.Digest, err)
	}
	return content.FetchAll(ctx, from, blob)
}

func checkSize(blob ocispec.Descriptor, limit int64) error {
	if blob.Size > limit {
		return fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return nil
}
