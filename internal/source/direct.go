package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/chartbuild"
	"github.com/helmoperator/helm-operator/internal/source/chartrepo"
	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/internal/source/values"
)

// shortestInterval keeps a source whose interval is zero from being looked at without a pause.
const shortestInterval = time.Second

// withCertificates adds the keys of a source object's certSecretRef to those of its secretRef.
func (r *Resolver) withCertificates(ctx context.Context, request Request, pullSecret map[string][]byte) (map[string][]byte, error) {
	direct := request.Def.Chart.Direct
	if direct == nil || direct.CertSecret == nil {
		return pullSecret, nil
	}
	certificates, err := r.credentials(ctx, request, direct.CertSecret)
	if err != nil || certificates == nil {
		return pullSecret, err
	}
	both, found := map[string][]byte{}, false
	maps.Copy(both, pullSecret)
	for _, key := range []string{"ca.crt", "tls.crt", "tls.key", "caFile", "certFile", "keyFile"} {
		both[key] = certificates[key]
		found = found || len(certificates[key]) > 0
	}
	if !found {
		return nil, fmt.Errorf("%s: Secret %s has neither ca.crt nor tls.crt and tls.key", direct.CertSecret.Field, direct.CertSecret.Name)
	}
	return both, nil
}

// withAccess returns the repository as it is if direct is nil.
func withAccess(repository chartrepo.Repository, direct *model.DirectFetch) chartrepo.Repository {
	if direct == nil {
		return repository
	}
	return repository.With(chartrepo.Access{PlainHTTP: direct.PlainHTTP, PassCredentials: direct.PassCredentials, LoginField: "spec.secretRef of the source"})
}

// directSource has a source do what source-controller would: look at its interval, stand
// still while it is suspended, and build the chart.
func (r *Resolver) directSource(request Request, fetched Source, direct model.DirectFetch) Source {
	source, suspended := fetched, direct.Suspend
	direct.Suspend, direct.Interval = false, max(direct.Interval, shortestInterval)
	activeID := transport.Fingerprint(fetched.ID, direct)
	if !suspended {
		if request.Again != nil {
			now := r.Clock.Now()
			request.Again(lastLook(direct, now).Add(direct.Interval).Sub(now))
		}
		source.ID = activeID
		source.open = func(onChange changeHandler) origin {
			return &directOrigin{origin: fetched.open(onChange), direct: direct, git: fetched.Git, clock: r.Clock}
		}
		return source
	}
	source.ID, source.Git = activeID+" suspended", false
	source.open = func(changeHandler) origin {
		frozen := suspendedOrigin{of: direct.Of}
		// Open holds the lock on r.open, and a release opens its new source before it closes the old.
		if active := r.open[activeID]; active != nil {
			frozen.last = active.lastGood.Load()
		}
		return frozen
	}
	return source
}

// lastLook returns when a source was last due to be looked at. All releases of one source
// have the same times, and so share each fetch. Those of different sources are spread.
func lastLook(direct model.DirectFetch, now time.Time) time.Time {
	offset := time.Duration(crc32.ChecksumIEEE([]byte(direct.Of))) * time.Millisecond % direct.Interval
	return now.Add(-offset).Truncate(direct.Interval).Add(offset)
}

// suspendedOrigin has the chart that its source had when it was suspended, if the operator ran then.
type suspendedOrigin struct {
	of   string
	last *Chart
}

func (suspendedOrigin) close() {}

func (o suspendedOrigin) chart(context.Context, time.Time) (Chart, error) {
	if o.last == nil {
		// As in an outage, a release that is as it should be stays ready.
		return Chart{}, transport.Outage(&model.SourceError{
			Reason: model.ReasonSourceNotReady, Err: fmt.Errorf("%s is suspended, and the operator holds no chart from before: resume it", o.of),
		})
	}
	chart := *o.last
	chart.Outage = nil
	return chart, nil
}

// directOrigin builds the charts of another origin.
type directOrigin struct {
	origin
	direct model.DirectFetch
	// git is set if the origin has a mirror, which also looks at other times and is cheap to ask.
	git   bool
	clock clock.PassiveClock

	mu sync.Mutex
	// built was made from fetched, for which the origin was asked at askedAt.
	fetched, built Chart
	askedAt        time.Time
}

func (o *directOrigin) chart(ctx context.Context, notBefore time.Time) (Chart, error) {
	now := o.clock.Now()
	for _, due := range []time.Time{lastLook(o.direct, now), o.direct.RequestedAt} {
		if due.After(notBefore) {
			notBefore = due
		}
	}
	if chart, current := o.asOf(notBefore); current {
		return chart, nil
	}
	fetched, err := o.origin.chart(ctx, notBefore)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.askedAt = time.Time{}
	if err != nil {
		return Chart{}, err
	}
	if fetched.Chart != o.fetched.Chart || fetched.Revision != o.fetched.Revision {
		built, err := build(fetched, o.direct)
		if err != nil {
			return Chart{}, fmt.Errorf("the chart from %s: %w", o.direct.Of, err)
		}
		o.fetched, o.built = fetched, built
	}
	o.built.Outage, o.askedAt = fetched.Outage, notBefore
	return o.built, nil
}

// asOf returns the last chart, and whether that will do. Without this a repository's
// index would be read as often as for Flux v1, whatever the source's interval.
func (o *directOrigin) asOf(notBefore time.Time) (Chart, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.built, !o.git && o.built.Outage == nil && !o.askedAt.Before(notBefore)
}

// build gives a chart the default values and the version that source-controller would.
func build(chart Chart, direct model.DirectFetch) (_ Chart, err error) {
	var suffix []string
	if direct.Build.ByRevision {
		// A folder on the disk has no commit yet.
		suffix = append(suffix, fmt.Sprintf("%.*s", suffixLength, cmp.Or(chart.Revision, "uncommitted")))
	}
	if len(direct.Build.ValuesFiles) > 0 {
		suffix = append(suffix, direct.ValuesSuffix)
		chart.Chart, err = withValuesFiles(chart, direct.Build)
	}
	if err != nil || len(suffix) == 0 {
		return chart, err
	}
	version, err := withSuffix(chart.Version(), strings.Join(suffix, "."))
	chart.Chart = chart.WithVersion(version)
	return chart, err
}

func withValuesFiles(chart Chart, build model.ChartBuild) (*chartbuild.Chart, error) {
	read := chart.readFromRoot
	if read == nil {
		read = chart.readFile
	}
	merged := map[string]any{}
	for _, name := range build.ValuesFiles {
		content, err := read(name)
		if errors.Is(err, fs.ErrNotExist) && build.IgnoreMissingValuesFiles {
			continue
		}
		var parsed map[string]any
		if err == nil {
			parsed, err = values.Parse(content)
		}
		if err != nil {
			return nil, fmt.Errorf("valuesFiles: %s: %w", name, err)
		}
		merged = values.Merge(merged, parsed)
	}
	return chart.WithValues(merged)
}
