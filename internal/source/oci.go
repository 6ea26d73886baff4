package source

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/chartrepo"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

func (r *Resolver) ociSource(ctx context.Context, source model.ChartSource, pullSecret map[string][]byte) (Source, error) {
	chart := *source.OCI
	location, err := address.Repository(chart.URL)
	if err != nil {
		return Source{}, err
	}
	if location.Scheme != "oci" || location.Path == "" || strings.ContainsAny(location.Path, ":@") {
		return Source{}, fmt.Errorf("the URL %s must look like oci://host/path/chart, with a tag or digest in spec.ref", address.Display(location))
	}
	filter, err := regexp.Compile(chart.SemverFilter)
	if err != nil {
		return Source{}, fmt.Errorf("spec.ref.semverFilter: %w", err)
	}
	shown, name := address.Display(location), path.Base(location.Path)
	location.Path, location.RawPath = path.Dir(location.Path), ""
	registry, err := openRepository(ctx, r.Repositories, location.String(), name, pullSecret)
	if err != nil {
		return Source{}, err
	}
	registry = withAccess(registry, source.Direct)
	reference := chartrepo.Reference{TagOrDigest: cmp.Or(chart.Digest, chart.Tag), Range: chart.Semver, Filter: filter}
	return Source{
		URL: shown, Ref: cmp.Or(reference.TagOrDigest, reference.Range), ID: transport.Fingerprint(registry.ID(), chart),
		open: func(changeHandler) origin {
			return &ociOrigin{client: r.Repositories, assembly: r.Assembly, registry: registry, name: name, reference: reference, tracking: chart.Tracking}
		},
	}, nil
}

// ociOrigin follows a tag, a digest or a range in a registry, and tracks the manifest's digest.
type ociOrigin struct {
	client    *chartrepo.Client
	assembly  Assembly
	registry  chartrepo.Repository
	name      string
	reference chartrepo.Reference
	tracking  model.DigestTracking

	// busy guards latest.
	busy   downloadLock
	latest Chart
}

func (*ociOrigin) close() {}

func (o *ociOrigin) chart(ctx context.Context, notBefore time.Time) (Chart, error) {
	found, err := o.client.ResolveReference(ctx, o.registry, o.name, o.reference, notBefore)
	if err == nil {
		err = o.busy.lock(ctx)
	}
	if err != nil {
		return Chart{}, err
	}
	defer o.busy.unlock()
	if found.Revision() != o.latest.Revision {
		downloader := packageOrigin{client: o.client, assembly: o.assembly, skipDigestCheck: true}
		assembled, err := downloader.assemble(ctx, found)
		if err != nil {
			return Chart{}, transport.NoOutage(fmt.Errorf("%s: %w", found, err))
		}
		tracked, err := trackDigest(Chart{Chart: assembled, Revision: found.Revision(), readFile: filesOf(assembled)}, o.tracking)
		if err != nil {
			return Chart{}, fmt.Errorf("%s: %w", found, err)
		}
		o.latest = tracked
	}
	chart := o.latest
	chart.Outage = found.Outage
	return chart, nil
}
