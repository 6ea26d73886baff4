package source

import (
	"context"
	"errors"
	"time"
)

// Source says in full where a chart comes from. Resolver.Open starts to follow it.
type Source struct {
	// URL is the repository, without credentials, and Ref the version in it.
	URL, Ref string
	Git      bool
	// ID is equal for two sources only if every part is, credentials included.
	ID string

	// open returns the origin. onChange may be called whenever its chart may have changed.
	open func(onChange func()) origin
}

// origin delivers the chart of one source. It is safe for concurrent use.
type origin interface {
	// chart returns the chart as of a fetch that began no earlier than notBefore.
	chart(ctx context.Context, notBefore time.Time) (Chart, error)
	close()
}

// Source reads the Secrets of a Def's chart source, and picks its kind. It fetches nothing.
//
// A new kind needs a field in model.ChartSource that an API's adapter fills in, a case
// here, and a file with its origin. Sharing among releases, claims and the fallback during
// an outage then apply to it as they are.
func (r *Resolver) Source(ctx context.Context, request Request) (Source, error) {
	keys, err := r.verificationKeys(ctx, request)
	if err != nil {
		return Source{}, err
	}
	chart := request.Def.Chart
	pullSecret, err := r.credentials(ctx, request, chart.PullSecret)
	if err != nil {
		return Source{}, err
	}
	switch {
	case chart.Git != nil:
		return r.gitSource(ctx, request, pullSecret, keys)
	case chart.Packaged != nil:
		return r.packageSource(ctx, chart, pullSecret, keys)
	}
	return Source{}, errors.New("the HelmRelease names no chart source")
}
