package web

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/go-kit/log/level"

	"github.com/helmoperator/helm-operator/internal/ui/patch"
	"github.com/helmoperator/helm-operator/internal/view"
)

// action is a button on a HelmRelease's page.
type action struct {
	// Name is the last part of its path.
	Name, Label string
	// AsksFirst is set if the button leads to a page that shows what would happen.
	AsksFirst bool
	Primary   bool
	// Disabled says why the action cannot be taken.
	Disabled string
}

func actionsOf(about subject, seen *view.Inspection) (actions []action) {
	hr := about.HelmRelease
	if hr.AwaitsApproval() {
		actions = append(actions, action{Name: "approve", Label: "Review and approve", AsksFirst: true, Primary: true})
	}
	if hr.Suspend {
		actions = append(actions, action{Name: "resume", Label: "Resume", AsksFirst: true, Primary: true},
			action{Name: "sync", Label: "Sync", Disabled: "A suspended HelmRelease cannot be synced: resume it."})
	} else {
		actions = append(actions, action{Name: "sync", Label: "Sync"}, action{Name: "suspend", Label: "Suspend"})
	}
	if hr.RollbackTo != 0 {
		actions = append(actions, action{Name: "clear", Label: "Clear the rollback", AsksFirst: true, Primary: !hr.Suspend})
	}
	rollback := action{Name: "rollback", Label: "Roll back", AsksFirst: true}
	switch {
	case seen.UnderHelmController:
		rollback.Disabled = "helm-controller has this HelmRelease, and cannot roll back on request."
	case hr.Installed.IsZero() || (seen.RecordsError == nil && len(seen.Revisions) < 2):
		rollback.Disabled = "There is no earlier revision to roll back to."
	}
	actions = append(actions, rollback)
	for i := range actions {
		actions[i].Disabled = cmp.Or(about.Denied, actions[i].Disabled)
	}
	return actions
}

// notices has what a HelmRelease's page says after each action.
var notices = map[string]string{
	"sync":     "A sync is requested.",
	"suspend":  "It is suspended. The release stays as it is until you resume it.",
	"resume":   "It is resumed.",
	"approve":  "The plan is approved.",
	"rollback": "The rollback is requested. The release takes no change from its source until you clear it.",
	"clear":    "The rollback is cleared. The release follows its chart and values again.",
}

// act applies a patch as the user, and leads on to the HelmRelease's page. details are further fields for the log.
func (s *server) act(w http.ResponseWriter, r *request, hr *view.HelmRelease, name string, change patch.Patch, details ...any) error {
	if err := change.Apply(r.Context(), r.user.clients); err != nil {
		return err
	}
	_ = level.Info(s.Logger).Log(append([]any{"msg", "action on the page", "action", name, "user", r.session.User, "helmrelease", hr.Ref.Qualified()}, details...)...)
	http.Redirect(w, r.Request, pathOf(hr)+"?done="+name, http.StatusSeeOther)
	return nil
}

func (s *server) sync(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	return s.act(w, r, hr, "sync", patch.Sync(hr, s.Clock.Now(), patch.SyncOptions{}))
}

func (s *server) suspend(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	return s.act(w, r, hr, "suspend", patch.Suspend(hr, true))
}

func (s *server) resume(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	return s.act(w, r, hr, "resume", patch.Suspend(hr, false))
}

func (s *server) clear(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	return s.act(w, r, hr, "clear", patch.Rollback(hr, 0, s.Clock.Now()))
}

// confirmPage is the body of the page that asks before an action lets a release follow its source again.
type confirmPage struct {
	subject
	Action action
	// Effect says what the action does.
	Effect string
	// Forecast is nil if the release stays as it is.
	Forecast *forecast
}

func (s *server) askToResume(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	body := &confirmPage{Action: action{Name: "resume", Label: "Resume"}, Effect: "Resuming lets the operator release whatever has changed in the chart and the values."}
	if hr.RollbackTo != 0 {
		body.Effect = fmt.Sprintf("A rollback to revision %d is asked for. Resuming has the operator bring that revision back, if it is not in service yet.", hr.RollbackTo)
	}
	return s.confirm(w, r, hr, body, hr.RollbackTo == 0)
}

func (s *server) askToClear(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	return s.confirm(w, r, hr, &confirmPage{
		Action: action{Name: "clear", Label: "Clear the rollback"},
		Effect: "Clearing the rollback has the release follow its chart and values again. If those are not mended, what was rolled back returns.",
	}, true)
}

func (s *server) confirm(w http.ResponseWriter, r *request, hr *view.HelmRelease, body *confirmPage, withForecast bool) (err error) {
	body.subject, err = r.subject(hr)
	if err != nil {
		return err
	}
	if withForecast {
		body.Forecast = s.forecast(r, hr)
	}
	s.render(w, r, page{template: "confirm", snapshot: r.snapshotWith(hr), Title: body.Action.Label + ": " + hr.Ref.String(), Body: body})
	return nil
}
