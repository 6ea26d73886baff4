package chartsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/windows"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// hold says what a pass is waiting for. It is no failure.
type hold struct {
	reason, message string
	// event is the message without a plan's id, which stays on the HelmRelease.
	event string
	// until is when to look again. Zero leaves that to events.
	until time.Time
	// after is the failure of the attempt that the held one would repeat.
	after string
}

func (h *hold) Error() string { return h.message }

func isHold(err error) bool {
	_, held := errors.AsType[*hold](err)
	return held
}

// gate lets an install or upgrade begin. Dependencies come first, since a chart
// may not render, and so has no plan, without them.
func (p *pass) gate(ctx context.Context, change release.Change) error {
	p.change = change.ID
	var window *hold
	// A rename that was cut short may have left neither release running.
	if p.report.Renaming != change.ID {
		p.report.Renaming = ""
		if err := p.awaitDependencies(ctx, change.ID); err != nil {
			return err
		}
		window = awaitWindow(p.hr, time.Now())
	}
	var danger string
	if !change.Approved() {
		var err error
		if danger, err = change.NeedsApproval(ctx); err != nil {
			return err
		}
	}
	held := cmp.Or(awaitApproval(p.hr, change.ID, danger), window)
	if held == nil {
		// The CRDs in crds/ are written before the action announces itself.
		return p.confirmClaims(ctx, true)
	}
	p.report.Plan = p.hr.Status.Plan
	if p.report.Plan == nil || p.report.Plan.ID != change.ID {
		p.report.Plan = nil
		plan, err := change.Plan(ctx)
		if err != nil {
			return err
		}
		p.report.Plan = &v1.Plan{ID: change.ID, Summary: plan.Summary()}
	}
	held.event = fmt.Sprintf("a change (%s) %s", p.report.Plan.Summary, held.event)
	held.message = fmt.Sprintf("plan %s (%s) %s", change.ID, p.report.Plan.Summary, held.message)
	return held
}

// awaitApproval holds a change that is not approved, if the spec asks for approval or
// there is a danger: a reason for which it needs one whatever the spec says.
func awaitApproval(hr *v1.HelmRelease, id, danger string) *hold {
	if (hr.Spec.Approval != v1.ApprovalManual && danger == "") || strings.TrimSpace(hr.Annotations[v1.ApproveAnnotation]) == id {
		return nil
	}
	waits := "waits for approval"
	if danger != "" {
		waits += ", because " + danger
	}
	return &hold{reason: v1.ReasonAwaitingApproval, event: waits, message: waits + ": set the annotation " + v1.ApproveAnnotation + " to its id"}
}

func awaitWindow(hr *v1.HelmRelease, now time.Time) *hold {
	set, _ := windows.Parse(hr.Spec.Windows) // A pass with bad ones ends at checkSpec.
	opens, closed := set.Closed(now)
	if !closed {
		return nil
	}
	waits := "waits for the window that opens on " + opens.Format("Mon 2006-01-02 at 15:04 MST")
	return &hold{reason: v1.ReasonOutsideWindow, event: waits, message: waits, until: opens}
}

// wouldHold reports whether a new change could not begin at once. It must then not
// cut short the one under way, which would be left without its verdict.
func (l *Loop) wouldHold(hr *v1.HelmRelease) bool {
	if hr.DeletionTimestamp != nil || hr.Spec.Suspend {
		return false
	}
	return hr.Spec.Approval == v1.ApprovalManual || awaitWindow(hr, time.Now()) != nil ||
		slices.ContainsFunc(hr.Dependencies(), func(key types.NamespacedName) bool {
			return l.watches.Covers(key.Namespace) && notReady(l.claimCache.HelmRelease(key)) != ""
		})
}

func (p *pass) reportHold(held *hold) {
	if held.after == "" {
		p.report.Progressing(held.reason, held.message)
	} else {
		p.report.Retrying(held.reason, held.after+"; "+held.message)
	}
	if p.report.News() && held.event != "" {
		p.report.Event(corev1.EventTypeNormal, held.reason, held.event)
	}
	if !held.until.IsZero() {
		p.comeBackIn(time.Until(held.until))
	}
}
