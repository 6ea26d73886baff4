package web

import (
	"cmp"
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
	if hr.Installed.IsZero() || (seen.RecordsError == nil && len(seen.Revisions) < 2) {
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
