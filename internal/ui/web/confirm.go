package web

import (
	"fmt"
	"net/http"

	"github.com/helmoperator/helm-operator/internal/ui/patch"
	"github.com/helmoperator/helm-operator/internal/view"
)

// confirmPage is the body of the page that asks before an action lets a release follow its source again.
type confirmPage struct {
	subject
	Action action
	// Effect says what the action does.
	Effect string
	// Forecast is nil if the release stays at a revision that was asked for.
	Forecast *forecast
	// Outdated is set if the action was refused because it would no longer do what was shown.
	Outdated bool
}

// Shown is equal for two pages that foresee the same. Where the change cannot be seen, it goes by the spec.
func (p *confirmPage) Shown() string {
	switch f := p.Forecast; {
	case f == nil:
		return fmt.Sprint("revision ", p.RollbackTo)
	case f.Error != "":
		return fmt.Sprint("generation ", p.Generation)
	default:
		return fmt.Sprint(f.ID, " ", f.Action, " ", f.Summary())
	}
}

func (s *server) resume(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	body := &confirmPage{Action: action{Name: "resume", Label: "Resume"}}
	if hr.RollbackTo == 0 {
		body.Effect, body.Forecast = "Resuming lets the operator release whatever has changed in the chart and the values.", s.forecast(r, hr)
	} else {
		body.Effect = fmt.Sprintf("A rollback to revision %d is asked for. Resuming has the operator bring that revision back, if it is not in service yet.", hr.RollbackTo)
	}
	return s.confirm(w, r, hr, body, patch.Suspend(hr, false))
}

func (s *server) clear(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	return s.confirm(w, r, hr, &confirmPage{
		Action: action{Name: "clear", Label: "Clear the rollback"}, Forecast: s.forecast(r, hr),
		Effect: "Clearing the rollback has the release follow its chart and values again. If those are not mended, what was rolled back returns.",
	}, patch.Rollback(hr, 0, s.Clock.Now()))
}

// confirm shows the page for a GET. For a POST it acts, if the page that was shown foresaw the same.
func (s *server) confirm(w http.ResponseWriter, r *request, hr *view.HelmRelease, body *confirmPage, change patch.Patch) (err error) {
	body.subject, err = r.subject(hr)
	if err != nil {
		return err
	}
	p := page{template: "confirm", Title: body.Action.Label + ": " + hr.Ref.String(), Body: body}
	if r.Method == http.MethodPost {
		if r.PostFormValue("shown") == body.Shown() {
			return s.act(w, r, hr, body.Action.Name, change)
		}
		p.status, body.Outdated = http.StatusConflict, true
	}
	p.snapshot = r.snapshotWith(hr)
	s.render(w, r, p)
	return nil
}
