package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/compare"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// Records are all that Helm has stored of a HelmRelease's release, oldest first.
type Records struct {
	hr     *HelmRelease
	stored []storage.Stored
}

// ReadRecords needs the right to list Secrets where the records are.
func ReadRecords(ctx context.Context, clients *cluster.Clients, hr *HelmRelease) (*Records, error) {
	stored, err := readRecords(ctx, clients, hr)
	if err == nil && len(stored) == 0 {
		err = fmt.Errorf("release %s has no revisions", cmp.Or(hr.Installed, hr.Release))
	}
	return &Records{hr, stored}, err
}

// RevisionDetails is one line of `history`. Its JSON is what `history -o json` prints. What a record does not tell is empty.
type RevisionDetails struct {
	Revision int       `json:"revision"`
	Time     time.Time `json:"time"`
	// Status is Helm's. Failure is the message of a failed revision, or of its failed tests.
	Status  string `json:"status"`
	Failure string `json:"failure,omitempty"`

	Chart        string `json:"chart,omitempty"`
	ChartVersion string `json:"chartVersion,omitempty"`
	AppVersion   string `json:"appVersion,omitempty"`
	Commit       string `json:"commit,omitempty"`

	// Cause is one of the Cause constants or a storage.Trigger. Restored is the revision that a rollback brought back.
	Cause    string `json:"cause,omitempty"`
	Restored int    `json:"restored,omitempty"`

	ApprovedPlan string `json:"approvedPlan,omitempty"`
	ApprovedBy   string `json:"approvedBy,omitempty"`
}

// The causes of a revision, beside the triggers of an upgrade.
const (
	CauseInstall = "install"
	CauseUpgrade = "upgrade"
	// CauseRollback follows a failure, and CauseManualRollback a request.
	CauseRollback       = "rollback"
	CauseManualRollback = "manual-rollback"
	// CauseByHand is for any use of the Helm CLI on a release that the operator has.
	CauseByHand = "by-hand"
)

// Details describes each revision.
func (r *Records) Details() (all []RevisionDetails) {
	for i, each := range r.stored {
		details := RevisionDetails{
			Revision: each.Version, Time: each.MadeAt.UTC(), Status: string(each.Status), Failure: failureOf(each), Cause: causeOf(each, r.stored[:i]),
			Commit: each.Commit, Restored: restoredBy(each), ApprovedPlan: each.ApprovedPlan, ApprovedBy: redact.Presentable(each.ApprovedBy),
		}
		if each.Release != nil {
			chart := each.Release.Chart.Metadata
			details.Chart, details.ChartVersion, details.AppVersion = chart.Name, chart.Version, chart.AppVersion
		}
		all = append(all, details)
	}
	return all
}

// failureOf goes by the operator's annotations alone. Helm's own description is not masked.
func failureOf(revision storage.Stored) string {
	switch {
	case revision.Status == storage.Failed && revision.Action == model.Rollback:
		return revision.RollbackCause
	case revision.Status == storage.Failed, revision.Test.HasFailed() && revision.Action != model.Rollback:
		return revision.Cause
	}
	return ""
}

func restoredBy(revision storage.Stored) int {
	if revision.Release == nil {
		return revision.Restores
	}
	return cmp.Or(revision.Restores, revision.Release.Restored())
}

// causeOf compares a revision with those before it where its labels do not tell.
func causeOf(revision storage.Stored, earlier []storage.Stored) string {
	// The Helm CLI copies the owner's labels to the next revision, and none of the others count there.
	wasOwned := len(earlier) > 0 && earlier[len(earlier)-1].Owner != (storage.Owner{})
	isForeign := (revision.Action == "" && revision.Owner != (storage.Owner{})) || (revision.Action == model.Adopt && wasOwned)
	switch {
	case revision.Restores != 0:
		return CauseManualRollback
	case revision.Trigger != "":
		return string(revision.Trigger)
	case isForeign && revision.Takeover != storage.TakeoverFromFlux && (revision.Action == "" || restoredBy(revision) == 0):
		return CauseByHand
	case revision.Action == model.Rollback || restoredBy(revision) != 0:
		return CauseRollback
	case revision.Action == model.Install || revision.Version == 1:
		return CauseInstall
	}
	for _, before := range slices.Backward(earlier) {
		if before.Succeeded() && before.Release != nil && revision.Release != nil {
			a, b := before.Release, revision.Release
			return cmp.Or(string(storage.TriggerOf(!compare.SameJSON(a.Chart, b.Chart), !compare.SameJSON(a.Values, b.Values))), CauseUpgrade)
		}
	}
	return CauseUpgrade
}

// Latest is the number of the newest revision.
func (r *Records) Latest() int { return r.stored[len(r.stored)-1].Version }

// HasChangedSince reports whether the latest revision has another content than one that was the latest. A retry has the same.
func (r *Records) HasChangedSince(revision int) bool {
	earlier, _ := r.history().Find(revision)
	latest := r.history().Latest()
	return latest.Version != revision && (latest.Digest == "" || latest.Digest != earlier.Digest)
}

// Before returns the number of the record before a revision's, or zero.
func (r *Records) Before(revision int) (before int) {
	for _, each := range r.stored {
		if each.Version < revision {
			before = each.Version
		}
	}
	return before
}

// Compare shows how the values and the manifest of one revision differ from another's.
func (r *Records) Compare(ctx context.Context, from, to int) (*release.Comparison, error) {
	return release.Compare(ctx, r.hr.Def, r.stored, from, to)
}

// CompareForRollback compares the latest revision with one to restore. The Notes say where the operator may do otherwise.
func (r *Records) CompareForRollback(ctx context.Context, revision int) (*release.Comparison, error) {
	comparison, err := r.Compare(ctx, r.Latest(), revision)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(comparison.Objects, LosesData) {
		comparison.Notes = append(comparison.Notes, "what holds data is deleted unless it has helm.sh/resource-policy: keep, or --protect-data covers it")
	}
	if r.hr.Rollback.RecreateImmutable {
		comparison.Notes = append(comparison.Notes, "recreateImmutable is set, so an object is deleted and created anew if the change is to an immutable field")
	}
	return comparison, nil
}

func (r *Records) history() (h storage.History) {
	for _, each := range r.stored {
		h = append(h, each.Revision)
	}
	return h
}

// CheckRollback fails unless the operator could restore a revision.
func (r *Records) CheckRollback(revision int) error {
	if why := release.WhyNotRestorable(r.history(), revision); why != "" {
		return errors.New(why)
	}
	return nil
}

// RollbackTarget returns the revision that ran before the present content did, or zero. After a change that
// has failed, that is the one in service. After a rollback on request, it is one before the restored
// revision, and never the one that was rolled back.
func (r *Records) RollbackTarget() int {
	latest := r.stored[len(r.stored)-1]
	switch {
	case latest.Restores != 0 && !latest.Succeeded():
		// The revision that is still in service is the one that somebody has tried to leave.
		return latest.Restores
	case r.endsWithRemediation():
		// The bad change is undone already. Going back further would undo a good one too.
		return latest.Version
	}
	present := latest.Version
	for _, each := range slices.Backward(r.stored) {
		if restored := restoredBy(each); each.Version == present && restored != 0 && each.Succeeded() {
			present = restored
		}
	}
	for _, each := range slices.Backward(r.history().Current()) {
		// A forced revision has the content of the one before it.
		isSame := latest.Succeeded() && latest.Digest != "" && each.Digest == latest.Digest
		hasOnlyFailed := each.Test.HasFailed() && each.Test.HasYetToPass()
		if each.Version < present && each.Succeeded() && !hasOnlyFailed && !isSame {
			return each.Version
		}
	}
	return 0
}

// endsWithRemediation reports whether the latest revision is a rollback that has followed a failure, and not a request.
func (r *Records) endsWithRemediation() bool {
	latest := r.stored[len(r.stored)-1]
	before, _ := r.history().Find(r.Before(latest.Version))
	return latest.Succeeded() && latest.Restores == 0 && (latest.Action == model.Rollback || (restoredBy(latest) != 0 && before.Status == storage.Failed))
}
