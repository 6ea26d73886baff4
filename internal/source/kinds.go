package source

import (
	"context"
	"errors"
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Source says in full where a chart comes from. Resolver.Open starts to follow it.
type Source struct {
	// URL is the repository, without credentials, and Ref the version in it.
	URL, Ref string
	// Git is set for a source that has a mirror. The metrics count the clones of those.
	Git bool
	// OnDisk is set for a folder that stands in for the source in a plan.
	OnDisk bool
	// ID is equal for two sources only if every part is, credentials included.
	ID string

	// open returns the origin. onChange may be called whenever its chart may have changed.
	open func(onChange changeHandler) origin
}

// origin is a Source that has been opened. A Source only describes, while its origin
// fetches, and keeps the last chart. It is safe for concurrent use.
type origin interface {
	// chart returns the chart as of a fetch that began no earlier than notBefore.
	chart(ctx context.Context, notBefore time.Time) (Chart, error)
	close()
}

// Source reads the Secrets of a Def's chart source, and picks its kind. It fetches nothing.
//
// A new kind needs a case here, a file with its origin, and a change to three files that
// are each named sources.go: its spec in pkg/apis, its field of ChartSource in
// internal/model, and the mapping between the two in internal/api/fluxv1. That mapping
// must also fill in ChartSource.Name, which is what the source is claimed by. Sharing
// among releases and the fallback during an outage then apply to the kind as they are.
func (r *Resolver) Source(ctx context.Context, request Request) (Source, error) {
	if object := request.Def.Chart.Object; object != nil {
		return r.objectSource(ctx, request, *object)
	}
	dir, whyNot := WorkTreeFolder(request.Files, request.Def.Chart.Git)
	if dir != "" {
		return r.workTreeSource(ctx, request, dir)
	} else if whyNot != "" {
		request.Unknown(whyNot)
	}
	keys, err := r.verificationKeys(ctx, request)
	if err != nil {
		return Source{}, err
	}
	chart := request.Def.Chart
	pullSecret, err := r.credentials(ctx, request, chart.PullSecret)
	if err == nil {
		pullSecret, err = r.withCertificates(ctx, request, pullSecret)
	}
	if err != nil {
		return Source{}, err
	}
	switch {
	case chart.Git != nil:
		return r.gitSource(ctx, request, pullSecret, keys)
	case chart.Packaged != nil:
		return r.packageSource(ctx, chart, pullSecret, keys)
	case chart.OCI != nil:
		return r.ociSource(ctx, chart, pullSecret)
	case chart.Artifact != nil:
		return r.artifactSource(*chart.Artifact)
	}
	return Source{}, errors.New("the HelmRelease names no chart source")
}

// objectSource returns the source that an object in the cluster stands for at present.
func (r *Resolver) objectSource(ctx context.Context, request Request, object model.ChartObject) (Source, error) {
	located, err := r.locate(ctx, request, object)
	if err != nil {
		return Source{}, err
	}
	def := *request.Def
	def.Chart, request.Def = located, &def
	source, err := r.Source(ctx, request)
	if err != nil || located.Direct == nil {
		return source, err
	}
	return r.directSource(request, source, *located.Direct), nil
}

func (r *Resolver) locate(ctx context.Context, request Request, object model.ChartObject) (model.ChartSource, error) {
	if request.Files != nil {
		return r.Objects.LocateForPlan(ctx, object, request.Files, func(chart *model.GitChart) bool {
			dir, _ := WorkTreeFolder(request.Files, chart)
			return dir != ""
		}, request.Unknown)
	}
	located, watched, err := r.Objects.Locate(ctx, object, func(read model.ChartObject) { request.Reading(ObjectOf(read)) })
	if !watched && request.Unwatched != nil {
		request.Unwatched()
	}
	return located, err
}

// changeHandler is Resolver.OnChange for one source.
type changeHandler func(isLikely bool)
