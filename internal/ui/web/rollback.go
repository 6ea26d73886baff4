package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmoperator/helm-operator/internal/ui/patch"
	"github.com/helmoperator/helm-operator/internal/view"
)

// rollbackPage is the body of the page that asks before a rollback.
type rollbackPage struct {
	subject
	// Choices are the revisions that can be restored, the newest first. Revision is the chosen one, or zero.
	Choices  []view.RevisionDetails
	Revision int
	// Latest is the revision that the Changes start from. It is zero if Helm's records could not be read.
	Latest  int
	Summary string
	Notes   []string
	Changes changeSet
	// Refusal says why the revision cannot be restored, and Unseen why the change cannot be shown.
	Refusal, Unseen string
	// Outdated is set if a rollback was refused because the release had changed.
	Outdated bool
}

func (r *request) rollbackPage(hr *view.HelmRelease) (*rollbackPage, error) {
	about, subjectErr := r.subject(hr)
	revision, revisionErr := revisionIn(r, "revision", 0)
	shown, shownErr := revisionIn(r, "latest", 0)
	if err := cmp.Or(subjectErr, revisionErr, shownErr); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), readTime)
	defer cancel()
	p := &rollbackPage{subject: about, Revision: revision}
	records, err := view.ReadRecords(ctx, r.user.clients, hr)
	if apierrors.IsForbidden(err) {
		// The operator checks the revision too, and reads it with its own rights.
		p.Unseen = whyNoRecords(hr, err)
		return p, nil
	}
	if err != nil {
		return nil, err
	}

	p.Latest, p.Revision = records.Latest(), cmp.Or(revision, records.RollbackTarget())
	p.Outdated = r.Method == http.MethodPost && records.HasChangedSince(shown)
	for _, each := range slices.Backward(records.Details()) {
		if records.CheckRollback(each.Revision) == nil {
			p.Choices = append(p.Choices, each)
		}
	}
	if p.Revision == 0 {
		p.Refusal = "the history has no earlier revision that was in service"
	} else if err := records.CheckRollback(p.Revision); err != nil {
		p.Refusal = err.Error()
	} else if comparison, err := records.CompareForRollback(ctx, p.Revision); err != nil {
		// A latest record that is corrupt is all the more reason to roll back.
		p.Unseen = err.Error()
	} else {
		p.Summary, p.Notes, p.Changes = comparison.Summary(), comparison.Notes, newChangeSet("rollback", &comparison.Plan, comparison.Values)
	}
	return p, nil
}

func (s *server) showRollback(w http.ResponseWriter, r *request, status int, body *rollbackPage) {
	s.render(w, r, page{template: "rollback", status: status, snapshot: r.snapshotWith(body.HelmRelease), Title: "Roll back " + body.Ref.String(), Body: body})
}

func (s *server) askToRollBack(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	body, err := r.rollbackPage(hr)
	if err == nil {
		s.showRollback(w, r, http.StatusOK, body)
	}
	return err
}

// rollBack refuses if the release has changed since the page was shown, and shows what would change now.
func (s *server) rollBack(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	body, err := r.rollbackPage(hr)
	if err != nil {
		return err
	}
	if body.Outdated || body.Refusal != "" || r.PostFormValue("revision") == "" {
		s.showRollback(w, r, http.StatusConflict, body)
		return nil
	}
	return s.act(w, r, hr, "rollback", patch.Rollback(hr, body.Revision, s.Clock.Now()), "revision", body.Revision)
}
