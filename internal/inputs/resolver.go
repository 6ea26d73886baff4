// Package inputs turns the spec of a HelmRelease into a chart and values.
package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/helmoperator/helm-operator/internal/address"
	"github.com/helmoperator/helm-operator/internal/assemble"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/mirror"
)

// Resolver opens chart sources. Releases with equal sources share one.
type Resolver struct {
	Mirrors *mirror.Set
	// DefaultRef is followed where a git source names no ref.
	DefaultRef string
	// OnChange is told the ID of a source whose chart may have changed.
	OnChange func(id string)

	mu   sync.Mutex
	open map[string]*sharedSource
}

// Source says in full where a chart comes from.
type Source struct {
	// URL is the repository, without credentials, and Ref the version in it.
	URL, Ref string
	// ID is equal for two sources only if every part is, credentials included.
	ID string

	open func(onChange func()) origin
}

// Chart is an assembled chart and where it came from.
type Chart struct {
	*assemble.Chart
	// Revision is the commit.
	Revision string
}

// origin delivers the chart of one source. It is safe for concurrent use.
type origin interface {
	chart(ctx context.Context, notBefore time.Time) (Chart, error)
	close()
}

type sharedSource struct {
	origin
	users int
}

// Source reads the chart source of a HelmRelease.
func (r *Resolver) Source(_ context.Context, hr *v1.HelmRelease) (Source, error) {
	spec := hr.Spec.Chart
	if spec.Git == "" || spec.SecretRef != nil {
		return Source{}, errors.New("spec.chart.repository and spec.chart.secretRef are not supported by this version of the operator")
	}
	remote, err := mirror.NewRemote(spec.Git, nil)
	if err != nil {
		return Source{}, err
	}
	dir, err := address.Path(spec.Path)
	if err != nil {
		return Source{}, err
	}
	ref := mirror.Ref{Name: cmp.Or(spec.Ref, r.DefaultRef)}
	return Source{
		URL: remote.String(), Ref: ref.Name,
		ID: fmt.Sprintf("git %s %q %q", remote.ID(), ref.Name, dir),
		open: func(onChange func()) origin {
			return &gitOrigin{follower: r.Mirrors.Follow(remote, ref, onChange), remote: remote, dir: dir}
		},
	}, nil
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
	return &Checkout{origin: shared.origin, close: sync.OnceFunc(func() {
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
