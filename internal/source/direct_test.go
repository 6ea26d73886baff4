package source

import (
	"context"
	"net/http"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/rig"
)

// fixedObjects has every object stand for one source.
type fixedObjects model.ChartSource

func (fixedObjects) Close() {}

func (o fixedObjects) LocateForPlan(ctx context.Context, object model.ChartObject, _ *model.Files, _ func(*model.GitChart) bool, _ func(string)) (model.ChartSource, error) {
	source, _, err := o.Locate(ctx, object, nil)
	return source, err
}

func (o fixedObjects) Locate(context.Context, model.ChartObject, func(model.ChartObject)) (model.ChartSource, bool, error) {
	return model.ChartSource(o), true, nil
}

// direct fetches as a pass would at the given time, and also returns when the next one is due.
func (f *sourcesFixture) direct(source model.ChartSource, now time.Time) (_ Chart, again time.Duration, _ error) {
	if f.resolver.Clock == nil {
		f.resolver.Clock = clocktesting.NewFakePassiveClock(now)
	}
	f.resolver.Clock.(*clocktesting.FakePassiveClock).SetTime(now)
	f.resolver.Objects = fixedObjects(source)
	def := &model.Def{Chart: model.ChartSource{Object: &model.ChartObject{}}}
	from, err := f.resolver.Source(f.t.Context(), Request{Def: def, Again: func(in time.Duration) { again = in }})
	f.NoError(err)
	checkout := f.resolver.Open(from)
	f.t.Cleanup(checkout.Close)
	chart, err := checkout.Chart(f.t.Context(), time.Time{})
	return chart, again, err
}

func TestChartFromGitIsBuiltAsBySourceController(t *testing.T) {
	f := newSourcesFixture(t)
	commit, err := f.repo.Commit(rig.Files{
		"chart/Chart.yaml": "{apiVersion: v2, name: web, version: v1.0.0+old}", "chart/values.yaml": "{a: 1, m: {p: 1}}",
		"prod.yaml": "{b: 2, m: {q: 2}}", ".sourceignore": "*.md\n*.txt\n", "chart/docs/.sourceignore": "/draft\n",
		"chart/README.md": "", "chart/kept.txt": "", "chart/secret.env": "", "chart/docs/draft": "", "chart/draft": "",
	})
	f.NoError(err)
	build := func(build model.ChartBuild) (Chart, error) {
		chart, _, err := f.direct(model.ChartSource{
			Git:    &model.GitChart{URL: f.repo.URL, Path: "./chart", Ref: "refs/heads/master"},
			Direct: &model.DirectFetch{Interval: time.Hour, Build: build, ValuesSuffix: "3", Ignore: "# a comment\n*.env\n!kept.txt\n"},
		}, time.Now())
		return chart, err
	}
	for _, c := range []struct {
		build           model.ChartBuild
		version, values string
	}{
		{model.ChartBuild{}, "v1.0.0+old", "{a: 1, m: {p: 1}}"},
		{model.ChartBuild{ByRevision: true}, "1.0.0+" + commit[:12], "{a: 1, m: {p: 1}}"},
		{model.ChartBuild{ValuesFiles: []string{"prod.yaml"}}, "1.0.0+3", "{b: 2, m: {q: 2}}"},
		{
			model.ChartBuild{ByRevision: true, ValuesFiles: []string{"./chart/values.yaml", "none.yaml", "prod.yaml"}, IgnoreMissingValuesFiles: true},
			"1.0.0+" + commit[:12] + ".3", "{a: 1, b: 2, m: {p: 1, q: 2}}",
		},
	} {
		chart, err := build(c.build)
		f.NoError(err)
		loaded, err := chart.Load()
		f.NoError(err)
		f.Equal(c.version, loaded.Metadata.Version)
		f.Equal(parsedValues(t, c.values), loaded.Values)
		for name, want := range map[string]bool{"README.md": false, "secret.env": false, "docs/draft": false, "kept.txt": true, "draft": true} {
			_, err := chart.File(name)
			f.Equal(want, err == nil, name)
		}
	}
	_, err = build(model.ChartBuild{ValuesFiles: []string{"none.yaml"}})
	f.ErrorContains(err, "valuesFiles: none.yaml")
}

func TestSourceIsLookedAtOnItsIntervalUnlessSuspended(t *testing.T) {
	f := newSourcesFixture(t)
	f.publish("", "")
	at := func(now time.Time, suspend bool) (time.Duration, error) {
		_, again, err := f.direct(model.ChartSource{
			Packaged: &model.PackagedChart{Repository: f.charts.URL, Name: "db"},
			Direct:   &model.DirectFetch{Of: "HelmRepository shop/charts", Interval: time.Hour, Suspend: suspend},
		}, now)
		return again, err
	}
	// The client of repositories goes by the real clock, which must be the later one.
	start := time.Now().Add(-24 * time.Hour)
	_, err := at(start, true)
	f.ErrorContains(err, "is suspended")
	f.True(IsOutage(err))
	f.resolver.open = nil

	again, err := at(start, false)
	f.NoError(err)
	f.True(again > 0 && again <= time.Hour, again)

	// From here on, a look at the repository shows as an error.
	f.failing.Store(&map[string]int{"index.yaml": http.StatusForbidden})
	_, err = at(start.Add(again-time.Nanosecond), false)
	f.NoError(err)
	again, err = at(start.Add(2*time.Hour), true)
	f.NoError(err)
	f.Zero(again)
	_, err = at(start.Add(2*time.Hour), false)
	f.ErrorContains(err, "403")
}

func TestFolderIsBuiltAsTheHelmChartWouldBe(t *testing.T) {
	f := newSourcesFixture(t)
	f.NoError(rig.Files{"chart/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}", "prod.yaml": "a: 1"}.Write(f.repo.Dir))
	for byRevision, want := range map[bool]string{false: "1.0.0+7", true: "1.0.0+uncommitted.7"} {
		template := &model.ChartTemplate{SourceKind: "GitRepository", Build: model.ChartBuild{ByRevision: byRevision, ValuesFiles: []string{"prod.yaml"}}}
		def := &model.Def{Chart: model.ChartSource{Object: &model.ChartObject{Template: template}}}
		def.Reported.History = []model.Snapshot{{ChartVersion: "0.9.0+0123456789ab.7"}}
		from, err := f.resolver.Folder(t.Context(), Request{Def: def}, f.repo.Dir+"/chart")
		f.NoError(err)
		checkout := f.resolver.Open(from)
		chart, err := checkout.Chart(t.Context(), time.Time{})
		checkout.Close()
		f.NoError(err)
		defaults, _ := chart.File("values.yaml")
		f.Equal([]string{want, "a: 1\n"}, []string{chart.Version(), string(defaults)})
	}
}
