package source

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/chartbuild"
	"github.com/helmoperator/helm-operator/internal/source/chartrepo"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

func (r *Resolver) packageSource(ctx context.Context, source model.ChartSource, pullSecret map[string][]byte, keys []string) (Source, error) {
	chart := source.Packaged
	repository, err := openRepository(ctx, r.Repositories, chart.Repository, chart.Name, pullSecret)
	if err != nil {
		return Source{}, err
	}
	repository = withAccess(repository, source.Direct)
	return Source{
		URL: redact.URLs(repository.String()), Ref: cmp.Or(chart.Version, "its newest version"),
		ID: transport.Fingerprint(repository.ID(), chart.Name, chart.Version, keys, source.SkipDigestCheck),
		open: func(changeHandler) origin {
			return &packageOrigin{
				client: r.Repositories, assembly: r.Assembly, repository: repository, name: chart.Name, wanted: chart.Version,
				keys: keys, skipDigestCheck: source.SkipDigestCheck,
			}
		},
	}, nil
}

func openRepository(ctx context.Context, client *chartrepo.Client, location, chart string, secret map[string][]byte) (chartrepo.Repository, error) {
	repository, err := client.Repository(location, chart, secret)
	for _, secret := range repository.Secrets() {
		redact.From(ctx).Add(secret)
	}
	return repository, err
}

// packageOrigin follows one version, or range, of a chart in a repository.
type packageOrigin struct {
	client          *chartrepo.Client
	assembly        Assembly
	repository      chartrepo.Repository
	name, wanted    string
	keys            []string
	skipDigestCheck bool

	// busy guards the fields below.
	busy      downloadLock
	latest    *chartbuild.Chart
	packageID string
}

func (*packageOrigin) close() {}

func (o *packageOrigin) chart(ctx context.Context, notBefore time.Time) (Chart, error) {
	found, err := o.client.Resolve(ctx, o.repository, o.name, o.wanted, notBefore)
	if err == nil {
		err = o.busy.lock(ctx)
	}
	if err != nil {
		return Chart{}, err
	}
	defer o.busy.unlock()
	if id := found.ID(); id != o.packageID {
		assembled, err := o.assemble(ctx, found)
		if err != nil {
			return Chart{}, transport.NoOutage(fmt.Errorf("%s: %w", found, err))
		}
		o.latest, o.packageID = assembled, id
	}
	return Chart{Chart: o.latest, Revision: found.Version, Outage: found.Outage, readFile: filesOf(o.latest)}, nil
}

func (o *packageOrigin) assemble(ctx context.Context, found *chartrepo.Package) (*chartbuild.Chart, error) {
	archive, err := o.client.Archive(ctx, checkedUnless(o.skipDigestCheck, found))
	if err == nil && o.keys != nil {
		err = o.client.Verify(ctx, found, archive, o.keys)
	}
	if err != nil {
		return nil, err
	}
	return o.assembly.fromArchive(ctx, archive, o.skipDigestCheck)
}

// checkedUnless applies spec.chart.skipDigestCheck to a package.
func checkedUnless(skipDigestCheck bool, found *chartrepo.Package) *chartrepo.Package {
	if skipDigestCheck {
		return found.WithoutDigestCheck()
	}
	return found
}

func filesOf(chart *chartbuild.Chart) func(string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		name, err := address.Path(name)
		if err != nil {
			return nil, err
		}
		return chart.File(name)
	}
}
