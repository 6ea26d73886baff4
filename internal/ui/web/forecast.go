package web

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

const (
	// planTime bounds one plan, with its wait for others and the fetch of its chart.
	planTime = 3 * time.Minute
	// plansAtOnce is small, since each may fetch a repository and start a render. One user has only one
	// of them, so that a source which hangs does not hold up the plans of all.
	plansAtOnce = 3
)

// forecast is a plan as a page shows it.
type forecast struct {
	*chartsync.Forecast
	Changes changeSet
}

// forecast works out with the user's rights what is due for a HelmRelease. A failure is in the result.
func (s *server) forecast(r *request, hr *view.HelmRelease) *forecast {
	ctx, cancel := context.WithTimeout(r.Context(), planTime)
	defer cancel()
	planned, err := s.plan(ctx, r.user, hr)
	if err != nil {
		return &forecast{Forecast: &chartsync.Forecast{Error: redact.Presentable(err.Error())}}
	}
	f := planned[0].Forecast
	// The operator has checked the claims, and a reader of the page cannot pass the flag that this note asks for.
	f.Notes = slices.DeleteFunc(f.Notes, func(note string) bool { return note == chartsync.UncheckedClaimsNote })
	return &forecast{f, newChangeSet(string(hr.UID), &f.Plan, "")}
}

func (s *server) plan(ctx context.Context, as *user, hr *view.HelmRelease) ([]view.Planned, error) {
	for _, room := range []chan struct{}{as.planning, s.planning} {
		select {
		case room <- struct{}{}:
			defer func() { <-room }()
		case <-ctx.Done():
			return nil, errors.New("too many other plans are under way: try again in a moment")
		}
	}
	options := view.PlanOptions{Config: s.Operator, APIs: s.APIs, Progress: func(int, int) {}, Warn: func(string) {}}
	// Plan appends to this list.
	options.Config.APIs = nil
	return view.Plan(ctx, as.clients, options, view.Change{Head: view.Commit{Entries: []view.Entry{{Ref: hr.Ref, HelmRelease: hr}}}})
}

// Failures are the reasons for which the change would not go through.
func (f *forecast) Failures() []string { return slices.Concat(f.LostClaims, f.Conflicts, f.Refusals) }
