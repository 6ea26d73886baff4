package claims_test

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-kit/log"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// snapshot is a claims.Cache that is as stale as the test likes.
type snapshot struct {
	leases       map[string]*claims.Lease
	helmReleases map[model.Ref]*v1.HelmRelease
}

func (s *snapshot) Lease(name string) *claims.Lease { return s.leases[name] }
func (s *snapshot) Covers(string) bool              { return true }

func (s *snapshot) Leases() []*claims.Lease {
	return slices.SortedFunc(maps.Values(s.leases), func(a, b *claims.Lease) int { return strings.Compare(a.Name, b.Name) })
}

func (s *snapshot) LeasesOf(holder model.Ref) []*claims.Lease {
	return slices.DeleteFunc(s.Leases(), func(lease *claims.Lease) bool { return claims.HolderOf(lease) != holder })
}

func (s *snapshot) HelmRelease(ref model.Ref) *model.Def {
	if hr := s.helmReleases[ref]; hr != nil {
		return fluxv1.DefOf(hr)
	}
	return nil
}

func (s *snapshot) Contenders(string) (all []*model.Def) {
	for _, hr := range s.helmReleases {
		all = append(all, fluxv1.DefOf(hr))
	}
	return all
}

// noRecords leaves the Leases as all that keeps two HelmReleases apart.
type noRecords struct{}

func (noRecords) OwnedBy(model.ReleaseID, model.Ref) bool { return false }
func (noRecords) OwnerOf(context.Context, *model.Def, model.ReleaseID) (claims.Owner, error) {
	return nil, nil
}

// fate is what the scheduler does with an actor's next request.
type fate int

const (
	deliver fate = iota
	loseReply
	crash
)

// actor is an operator process with one HelmRelease. It stops before every
// request, so the seed alone decides how the actors interleave.
type actor struct {
	ref     model.Ref
	clients *cluster.Clients
	cache   *snapshot
	manager *claims.Manager
	// runs is the Lease of the source that it has last installed from, or "".
	runs string
	// mustRead is set after a write of the status whose result is unknown.
	mustRead bool

	next http.RoundTripper
	// pending is the request before which it has stopped.
	pending *http.Request
	busy    bool
	crashed bool
	resume  chan fate
	paused  chan struct{}
}

var errInjected = errors.New("injected fault")

func (a *actor) RoundTrip(request *http.Request) (*http.Response, error) {
	if a.crashed {
		return nil, errInjected
	}
	a.pending = request
	a.paused <- struct{}{}
	chosen := <-a.resume
	if chosen == crash {
		a.crashed = true
		return nil, errInjected
	}
	response, err := a.next.RoundTrip(request)
	if err == nil && chosen == loseReply {
		response.Body.Close()
		return nil, errInjected
	}
	return response, err
}

func (a *actor) begin(work func()) {
	a.busy = true
	go func() {
		work()
		a.busy = false
		a.paused <- struct{}{}
	}()
	<-a.paused
}

func (a *actor) step(chosen fate) {
	a.resume <- chosen
	<-a.paused
}

// runUntil delivers requests until the work is done, or stop is true of the next one.
func (a *actor) runUntil(stop func(*http.Request) bool) {
	for a.busy && !stop(a.pending) {
		a.step(deliver)
	}
}

func (a *actor) finish() { a.runUntil(func(*http.Request) bool { return false }) }

// pass runs the operator's own claims.Attempt, and writes the status with its own Report.
// Only the install is left out: the actor notes the source that it would have come from.
func (a *actor) pass(ctx context.Context) {
	hr := a.cache.helmReleases[a.ref]
	if a.mustRead {
		hr, _ = fluxv1.Find(ctx, a.clients, a.ref.Key())
		a.wrote(a.ref, hr)
	}
	if hr == nil {
		return
	}
	writer := &fluxv1.Writer{Clients: a.clients, Events: &record.FakeRecorder{}, Logger: log.NewNopLogger(), Clock: clock.RealClock{}, Wrote: a.wrote}
	def, report := fluxv1.DefOf(hr), writer.Begin(hr)
	attempt, err := a.manager.Begin(def)
	if err != nil {
		panic(err)
	}
	outcome := model.NewOutcome(def)
	outcome.Failure = a.install(ctx, def, attempt, report, outcome)
	_ = attempt.Finish(ctx, outcome.InstalledRelease(def), report.Conclude(outcome), report.Write) // A fault here is part of the test.
}

func (a *actor) install(ctx context.Context, def *model.Def, attempt *claims.Attempt, report *fluxv1.Report, outcome *model.Outcome) *model.Failure {
	loss, err := attempt.Take(ctx)
	if loss != nil {
		return &model.Failure{Reason: loss.Reason(), Message: loss.Error(), Stalled: true}
	}
	if err == nil && a.runs != attempt.Source.Lease {
		outcome.SetInstalled(def.Release)
		err = report.Starting(ctx, outcome, model.Install, model.ReleaseState{})
	}
	if err != nil {
		return &model.Failure{Message: err.Error()}
	}
	a.runs = attempt.Source.Lease
	outcome.SetRelease(def.Release, model.ReleaseState{Owned: true, Deploy: model.Passed, UpToDate: true})
	return nil
}

func (a *actor) wrote(ref model.Ref, result *v1.HelmRelease) {
	a.mustRead = result == nil
	if result != nil {
		a.cache.helmReleases[ref] = result
	}
}
