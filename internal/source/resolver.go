// Package source turns the spec of a HelmRelease into a chart and values.
package source

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/memo"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/source/chartbuild"
	"github.com/helmoperator/helm-operator/internal/source/chartrepo"
	web "github.com/helmoperator/helm-operator/internal/source/transport"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/mirror"
)

// Resolver opens chart sources and reads values. Releases with equal sources
// share one.
type Resolver struct {
	Accounts     *cluster.Accounts
	Watches      *cluster.Watches
	Mirrors      *mirror.Set
	Repositories *chartrepo.Client
	Network      web.Network
	// MaxAge is how long a document at a URL is used before it is read again.
	MaxAge time.Duration
	// DefaultRef is followed where a git source names no ref.
	DefaultRef string
	// UpdateDependencies fetches the dependencies of git charts.
	UpdateDependencies bool
	// OwnNamespaceOnly refuses Secrets and ConfigMaps in other namespaces.
	OwnNamespaceOnly bool
	// OnChange is told the ID of a source whose chart may have changed.
	OnChange func(id string)

	objects   memo.Table[reading, objectBody]
	documents memo.Table[string, []byte]

	mu   sync.Mutex
	open map[string]*sharedSource
}

// Request is one reading of a HelmRelease's inputs.
type Request struct {
	*v1.HelmRelease
	// NotBefore is the oldest that any input may be.
	NotBefore time.Time
	// Reading is told of each Secret and ConfigMap just before it is read.
	Reading func(Object)
}

// Expire forgets what nobody has asked for since the given time.
func (r *Resolver) Expire(unusedSince time.Time) {
	r.objects.Expire(unusedSince)
	r.documents.Expire(unusedSince)
	r.Repositories.Expire(unusedSince)
}

// Source says in full where a chart comes from.
type Source struct {
	// URL is the repository, without credentials, and Ref the version in it.
	URL, Ref string
	Git      bool
	// ID is equal for two sources only if every part is, credentials included.
	ID string

	open func(onChange func()) origin
}

// Chart is an assembled chart and where it came from.
type Chart struct {
	*chartbuild.Chart
	// Revision is the commit, or the chart's version.
	Revision string
	// Outage is set if the source is down, and this is the last chart that it gave.
	Outage error
	// readFile reads a path from the chart's folder, or fails with fs.ErrNotExist.
	readFile func(name string) ([]byte, error)
}

// origin delivers the chart of one source. It is safe for concurrent use.
type origin interface {
	chart(ctx context.Context, notBefore time.Time) (Chart, error)
	close()
}

type sharedSource struct {
	origin
	users int
	// lastGood is the source's last answer, if that was a chart.
	lastGood atomic.Pointer[Chart]
}

// chart falls back on the last good chart while the source is down, so that an
// outage of a git host keeps no changed value or rotated Secret from a release.
func (s *sharedSource) chart(ctx context.Context, notBefore time.Time) (Chart, error) {
	chart, err := s.origin.chart(ctx, notBefore)
	switch last := s.lastGood.Load(); {
	case err == nil:
		s.lastGood.Store(&chart)
	case errors.Is(err, worker.ErrInterrupted) || ctx.Err() != nil:
	case !IsOutage(err):
		// The source has moved on from that chart, so it is no longer what is asked for.
		s.lastGood.Store(nil)
	case last != nil:
		chart = *last
		chart.Outage = err
		return chart, nil
	}
	return chart, err
}

// ChartFiles returns a Chart that has nothing but files, for Values to read.
func ChartFiles(readFile func(name string) ([]byte, error)) Chart { return Chart{readFile: readFile} }

// Source reads the chart source of a HelmRelease, with its Secrets.
func (r *Resolver) Source(ctx context.Context, request Request) (Source, error) {
	keys, err := r.verificationKeys(ctx, request)
	if err != nil {
		return Source{}, err
	}
	pullSecret, err := r.pullSecret(ctx, request)
	if err != nil {
		return Source{}, err
	}
	if request.Spec.Chart.Git != "" {
		return r.gitSource(ctx, request, pullSecret, keys)
	}
	return r.packageSource(ctx, request.Spec.Chart, pullSecret, keys)
}

// Checkout is one user's hold on a source.
type Checkout struct {
	origin origin
	close  func()
}

// Open starts to follow a source. Close the checkout when done with it.
func (r *Resolver) Open(source Source) *Checkout {
	r.mu.Lock()
	defer r.mu.Unlock()
	shared := r.open[source.ID]
	if shared == nil {
		shared = &sharedSource{origin: source.open(func() { r.OnChange(source.ID) })}
		if r.open == nil {
			r.open = map[string]*sharedSource{}
		}
		r.open[source.ID] = shared
	}
	shared.users++
	return &Checkout{origin: shared, close: sync.OnceFunc(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if shared.users--; shared.users == 0 {
			delete(r.open, source.ID)
			shared.close()
		}
	})}
}

// Chart returns the chart as of a fetch that began no earlier than notBefore.
func (c *Checkout) Chart(ctx context.Context, notBefore time.Time) (Chart, error) {
	return c.origin.chart(ctx, notBefore)
}

// Close gives up the hold.
func (c *Checkout) Close() { c.close() }
