package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/helmoperator/helm-operator/internal/ui/patch"
	"github.com/helmoperator/helm-operator/internal/view"
)

// waitingPlans returns the HelmReleases that wait for approval. Those whose plans could destroy data
// come first, and then those that delete anything.
func waitingPlans(snapshot *view.Snapshot) (waiting []*view.HelmRelease) {
	for _, hr := range snapshot.HelmReleases {
		if hr.AwaitsApproval() {
			waiting = append(waiting, hr)
		}
	}
	slices.SortStableFunc(waiting, func(a, b *view.HelmRelease) int { return cmp.Compare(a.PlanRisk(), b.PlanRisk()) })
	return waiting
}

// planCard is one waiting plan.
type planCard struct {
	subject
	// Forecast is nil in the list of plans, where the script fetches each card once it comes into view.
	Forecast *forecast
	// Followed is set if the fleet has the HelmRelease, so that the script can tell when the plan changes.
	Followed bool
}

// Deletes reports whether the operator's summary of the plan has a deletion.
func (c planCard) Deletes() bool { return c.PlanRisk() <= view.RiskDeletes }

// HasDiff reports whether the forecast is of the very plan that waits. No other may be shown under its id.
func (c planCard) HasDiff() bool {
	return c.Forecast.Error == "" && c.Forecast.ID == c.Reported.Plan.ID
}

// approvalsPage is the body of the list of plans.
type approvalsPage struct {
	*view.Snapshot
	Cards []planCard
}

func (s *server) showApprovals(w http.ResponseWriter, r *request) error {
	snapshot, err := r.snapshot()
	if err != nil {
		return err
	}
	body := &approvalsPage{Snapshot: snapshot}
	for _, hr := range waitingPlans(snapshot) {
		body.Cards = append(body.Cards, planCard{subject: subject{HelmRelease: hr}, Followed: true})
	}
	s.render(w, r, page{template: "approvals", snapshot: snapshot, Title: "Approvals", Section: "approvals", Follows: followsFleet, Body: body})
	return nil
}

// approvePage is the body of the page of one plan.
type approvePage struct {
	*view.HelmRelease
	// Card is nil if no plan waits.
	Card *planCard
	// Refused is the id that the user has tried to approve, if that plan no longer waits.
	Refused string
}

func (s *server) askToApprove(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	return s.showPlan(w, r, http.StatusOK, &approvePage{HelmRelease: hr})
}

func (s *server) showPlan(w http.ResponseWriter, r *request, status int, body *approvePage) error {
	hr := body.HelmRelease
	about, err := r.subject(hr)
	if err != nil {
		return err
	}
	snapshot := r.snapshotWith(hr)
	p := page{template: "approve", status: status, snapshot: snapshot, Title: "Approve " + hr.Ref.String(), Section: "approvals", Body: body}
	if hr.AwaitsApproval() {
		isFollowed := snapshot != nil && slices.ContainsFunc(snapshot.HelmReleases, func(other *view.HelmRelease) bool { return other.Ref == hr.Ref })
		body.Card = &planCard{subject: about, Forecast: s.forecast(r, hr), Followed: isFollowed}
	}
	s.render(w, r, p)
	return nil
}

// approve approves only the plan that the form names. Should that be replaced between the check and
// the patch, the approval still names the old id, and the new plan goes on waiting.
func (s *server) approve(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	shown := r.PostFormValue("plan")
	if !hr.AwaitsApproval() || hr.Reported.Plan.ID != shown {
		return s.showPlan(w, r, http.StatusConflict, &approvePage{HelmRelease: hr, Refused: cmp.Or(shown, "without an id")})
	}
	return s.act(w, r, hr, "approve", patch.Approve(hr, shown, r.session.User), "plan", shown)
}
