package release

import (
	"cmp"
	"context"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

// idLength is short enough to read out, and long enough that no second change
// can be found for an id.
const idLength = 16

// Change is an install or upgrade that is due.
type Change struct {
	// ID covers what would be released, how, and in place of what. It owes
	// nothing to a render, so random templates leave it alone.
	ID  string
	run *run
}

// Plan works out what the change would do.
func (c Change) Plan(ctx context.Context) (*Plan, error) { return c.run.planWithApproval(ctx) }

// NeedsApproval says why a person has to approve the change whatever spec.approval
// says, or returns "". It would take over another chart's release, or destroy data.
func (c Change) NeedsApproval(ctx context.Context) (reason string, err error) {
	// A change that is held is asked about on every pass, and the answer costs a render.
	key := c.ID + c.run.want.series
	if known := c.run.client.memoryOf(c.run.release).approval; known.key == key {
		return known.reason, nil
	}
	if reason, err = c.run.approvalReason(ctx); err != nil {
		return "", &ActionError{c.run.nextAction(), err}
	}
	if reason != "" {
		c.run.client.memorise(c.run.release, func(m *memory) { m.approval = approvalNeed{key, reason} })
	}
	return reason, nil
}

// approvalNeed is why the change that key stands for needs approval.
type approvalNeed struct{ key, reason string }

// approvalReason renders only under --protect-data.
func (r *run) approvalReason(ctx context.Context) (string, error) {
	var reasons []string
	checks := []func(context.Context) (string, error){r.otherChart}
	if r.client.options.ProtectData {
		checks = append(checks, r.lossByLeaving, r.lossByChange)
	}
	for _, check := range checks {
		reason, err := check(ctx)
		if err != nil {
			return "", err
		}
		if reason != "" {
			reasons = append(reasons, reason)
		}
	}
	return redact.From(ctx).Scrub(strings.Join(reasons, ", and ")), nil
}

func (r *run) lossByChange(ctx context.Context) (string, error) {
	s := r.newSession(ctx, r.nextAction())
	if err := s.readPast(); err != nil {
		return "", err
	}
	_, _, objects, err := r.rehearse(s)
	if err != nil {
		return "", err
	}
	return s.dataLoss(objects)
}

func (r *run) lossByLeaving(ctx context.Context) (string, error) {
	_, doomed, err := r.foreseeLeaving(ctx)
	return describeLoss(doomed, nil), err
}

// Approved reports whether the HelmRelease's annotation approves the change.
func (c Change) Approved() bool {
	return c.run.hr.Approves(c.ID)
}

// nextAction is what the next attempt would be.
func (r *run) nextAction() Action {
	if !r.history.installed() || (r.history.latest().status == helmrelease.StatusFailed && repeatsInstall(r.history, r.want)) {
		return Install
	}
	return Upgrade
}

func (r *run) change() Change {
	spec := r.want.spec
	covered := []any{
		r.hr.UID, r.desired.Salt, r.release.String(), baseOf(r.history), r.want.digest, spec.ServiceAccount, spec.Apply.Force, spec.DeletionPolicy,
	}
	if spent := r.history.latest().approvals; spent > 0 {
		covered = append(covered, spent)
	}
	return Change{ID: shortHash(encodeJSON(covered))[:idLength], run: r}
}

// baseOf identifies what a change replaces. Failed attempts and their rollbacks do
// not move it, so one approval covers the retries. Each revision by hand does.
func baseOf(h history) (base string) {
	var byHand string
	for _, each := range h.current() {
		if each.succeeded() && each.action == "" {
			byHand = string(each.uid)
		}
		if each.succeeded() {
			base = cmp.Or(each.digest, byHand)
		}
	}
	return base
}

func (r *run) askGate(ctx context.Context) (err error) {
	if r.desired.Gate != nil {
		r.verdict, err = r.desired.Gate(ctx, r.change())
	}
	return err
}

// passGate returns the step to take in place of next, or why there is none.
func (r *run) passGate(ctx context.Context, next step) (step, error) {
	if next.move != doInstall && next.move != doUpgrade {
		return next, nil
	}
	if recovering(r.history, r.want) {
		// The attempt has passed the gates, unless it began before --protect-data was set.
		if !r.client.options.ProtectData || r.change().Approved() {
			return next, nil
		}
		if reason, err := r.change().NeedsApproval(ctx); reason == "" {
			return next, err
		}
	}
	err := r.askGate(ctx)
	if (err != nil || r.verdict.Holds()) && owesRollback(r.history, r.want) {
		r.verdict = model.GateVerdict{}
		return step{move: doRollback, why: "an attempt failed, and the change after it is held"}, nil
	}
	return next, err
}

// recovering reports whether the next attempt only finishes one that a crash, a stop
// or an outage cut short.
func recovering(h history, want goal) bool {
	latest := h.latest()
	return want.made(latest) && latest.outcome == outcomeInterrupted && !latest.superseded && latest.action != Rollback && latest.digest == want.digest
}

// owesRollback reports whether the release is broken, and only a newer change
// stood in for its rollback.
func owesRollback(h history, want goal) bool {
	latest := h.latest()
	_, possible := rollbackTarget(h, want)
	if latest.action == Rollback {
		return possible && want.made(latest) && latest.outcome == outcomeInterrupted
	}
	failedTests := latest.test == testFailed && want.spec.Test.Enable && !want.spec.Test.IgnoreFailures
	return possible && want.made(latest) && (latest.status == helmrelease.StatusFailed || failedTests)
}

// UpToDate reports whether Sync would find nothing to do. Unlike the other calls
// it may overlap them.
func (c *Manager) UpToDate(ctx context.Context, desired Request) (bool, error) {
	name := desired.Def.Release.Key()
	h, err := c.cachedHistory(name), error(nil)
	if !c.watches.Covers(name.Namespace) {
		if h, err = c.readHistory(ctx, name); err != nil {
			return false, err
		}
	}
	r, err := c.newRunOn(h, desired, nil)
	return err == nil && decide(r.observed(), r.want).move == doNothing, err
}
