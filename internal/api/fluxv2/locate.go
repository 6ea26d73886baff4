package fluxv2

import (
	"context"
	"fmt"
	"strings"

	"github.com/helmoperator/helm-operator/internal/model"
)

// locator follows one HelmRelease's reference through the source objects.
type locator struct {
	*Sources
	reading func(model.ChartObject)
	// unwatched is set once an object has been read that no watch shows.
	unwatched bool
	// plan is set while files count before the cluster.
	plan *planReading
}

// Locate returns where the chart of an object is now. It tells reading of each object just
// before it reads it. With or without an error, it reports whether all of those are watched.
func (s *Sources) Locate(ctx context.Context, object model.ChartObject, reading func(model.ChartObject)) (_ model.ChartSource, watched bool, _ error) {
	l := &locator{Sources: s, reading: reading}
	source, err := l.locate(ctx, object)
	return source, !l.unwatched, err
}

func (l *locator) locate(ctx context.Context, wanted model.ChartObject) (model.ChartSource, error) {
	if wanted.Template != nil {
		return l.locateTemplate(ctx, wanted)
	}
	object, err := l.require(ctx, wanted)
	switch {
	case err != nil:
		return model.ChartSource{}, err
	case !l.options.DirectSources || object.Kind == kindExternalArtifact:
		return artifactOf(object, l.options.Settings)
	}
	return l.directObject(ctx, object)
}

// directObject is for the HelmChart or OCIRepository that spec.chartRef names.
func (l *locator) directObject(ctx context.Context, object *sourceObject) (model.ChartSource, error) {
	if object.Kind == kindHelmChart {
		return l.directHelmChart(ctx, object)
	}
	source, err := directOCI(object, l.options.Settings)
	if err == nil {
		l.noteRequests(source.Direct, object)
	}
	return source, err
}

// locateTemplate never takes the artifact of a HelmChart that has another spec. That would
// release the new values with the old chart.
func (l *locator) locateTemplate(ctx context.Context, wanted model.ChartObject) (model.ChartSource, error) {
	if l.options.DirectSources {
		return l.directTemplate(ctx, wanted)
	}
	helmChart, err := l.read(ctx, wanted)
	switch {
	case err != nil:
		return model.ChartSource{}, err
	case helmChart != nil && l.hasSpec(helmChart, *wanted.Template):
		return artifactOf(helmChart, l.options.Settings)
	case !l.options.ReadOnly:
		return model.ChartSource{}, notReady(wanted.String(), notApplied)
	}
	source, err := l.directTemplate(ctx, wanted)
	if err != nil {
		// The error is not wrapped: what it refuses is no obstacle to the operator.
		return model.ChartSource{}, fmt.Errorf("%s has no artifact for this spec.chart, and the chart cannot be fetched from here: %s", wanted, err.Error())
	}
	if helmChart != nil {
		source.Direct.ValuesSuffix = fmt.Sprint(helmChart.Generation + 1)
	} else {
		source.Direct.ValuesSuffix = "1"
	}
	return source, nil
}

// read returns nil for an object that does not exist.
func (l *locator) read(ctx context.Context, wanted model.ChartObject) (object *sourceObject, err error) {
	l.reading(wanted.Key())
	watched := false
	if l.plan != nil {
		object, err = l.readForPlan(ctx, wanted)
	} else {
		object, watched, err = l.get(ctx, wanted)
	}
	l.unwatched = l.unwatched || !watched
	if object != nil && object.unreadable != "" {
		return nil, fmt.Errorf("%s has a field that cannot be read: %s", object, object.unreadable)
	}
	return object, err
}

func (l *locator) require(ctx context.Context, wanted model.ChartObject) (*sourceObject, error) {
	object, err := l.read(ctx, wanted)
	if object == nil && err == nil {
		return nil, fmt.Errorf("%s does not exist", wanted)
	}
	return object, err
}

func notReady(object, why string) error {
	awaited := why == notReconciled || why == noArtifact || why == notApplied
	return &model.SourceError{Reason: model.ReasonSourceNotReady, Awaited: awaited, Err: fmt.Errorf("%s is not ready: %s", object, why)}
}

func artifactOf(object *sourceObject, settings Settings) (model.ChartSource, error) {
	if object.notReady != "" {
		return model.ChartSource{}, notReady(object.String(), object.notReady)
	}
	chart := &model.ArtifactChart{Of: object.String(), URL: object.artifact.URL, Digest: object.artifact.Digest, Revision: object.artifact.Revision, Commit: object.commit}
	if object.Kind == kindOCIRepository || (object.Kind == kindExternalArtifact && strings.Contains(chart.Revision, ":")) {
		chart.Tracking = trackingOf(settings)
	}
	return model.ChartSource{Artifact: chart}, nil
}

func trackingOf(settings Settings) model.DigestTracking {
	if settings.DisableChartDigestTracking {
		return model.DigestRecorded
	}
	return model.DigestInVersion
}
