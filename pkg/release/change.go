package release

import (
	"cmp"
	"context"
	"strings"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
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
func (c Change) Plan(ctx context.Context) (*Plan, error) { return c.run.plan(ctx) }

// Approved reports whether the HelmRelease's annotation approves the change.
func (c Change) Approved() bool {
	return c.run.def.Approves(c.ID)
}

// nextAction is what the next attempt would be.
func (r *run) nextAction() model.Action {
	if !r.store.History.IsInstalled() || (r.store.History.Latest().Status == storage.Failed && repeatsInstall(r.store.History, r.want)) {
		return model.Install
	}
	return model.Upgrade
}

func (r *run) change() Change {
	def := r.def
	covered := []any{
		def.UID, r.request.Salt, def.Release.String(), baseOf(r.store.History), r.want.digest, def.ServiceAccount, def.Upgrade.Apply.Force, def.DeletionPolicy,
	}
	if def.ChartVersionOnly {
		// The digest leaves these out, and an approval must not cover another chart of the same version.
		covered = append(covered, r.request.Chart.Digest(), def.TargetNamespace, def.ReuseValues, def.Upgrade.CRDs, def.Rendering.Hooks)
	}
	if def.Release.Cluster != "" {
		covered = append(covered, def.Release.Cluster)
	}
	if spent := r.store.History.Latest().Approvals; spent > 0 {
		covered = append(covered, spent)
	}
	// These are added only where they are set, so that the ids of other changes stay as they were.
	if def.Upgrade.DisableHooks || def.Upgrade.TakeOwnership || def.Upgrade.RecreateImmutable {
		covered = append(covered, def.Upgrade.DisableHooks, def.Upgrade.TakeOwnership, def.Upgrade.RecreateImmutable)
	}
	if r.want.force != "" && baseOf(r.store.History) == r.want.digest {
		// All forced upgrades of one release would otherwise have one id, and so one approval.
		covered = append(covered, r.want.force)
	}
	return Change{ID: storage.Hash(manifest.EncodeJSON(covered))[:idLength], run: r}
}

// baseOf identifies what a change replaces. Failed attempts and their rollbacks do
// not move it, so one approval covers the retries. Each revision by hand does.
func baseOf(h storage.History) (base string) {
	var byHand string
	for _, each := range h.Current() {
		if each.Succeeded() && each.Action == "" {
			byHand = string(each.UID)
		}
		if each.Succeeded() {
			base = cmp.Or(each.Digest, byHand)
		}
	}
	return base
}

// NeedsApproval says why a person has to approve the change whatever spec.approval
// says, or returns "". It would take over another chart's release, or destroy data.
func (c Change) NeedsApproval(ctx context.Context) (reason string, err error) {
	// A change that is held is asked about on every pass, and the answer costs a render.
	key := c.ID + c.run.want.attemptKey
	if known := c.run.manager.memoryOf(c.run.store.ID).approval; known.key == key {
		return known.reason, nil
	}
	reason, err = c.run.approvalReason(ctx)
	if err != nil {
		return "", actionError(c.run.nextAction(), err)
	}
	if reason != "" {
		c.run.manager.memorise(c.run.store.ID, func(m *memory) { m.approval = approvalNeed{key, reason} })
	}
	return reason, nil
}

// approvalNeed is why the change that key stands for needs approval.
type approvalNeed struct{ key, reason string }

// approvalReason renders only under --protect-data.
func (r *run) approvalReason(ctx context.Context) (string, error) {
	var reasons []string
	checks := []func(context.Context) (string, error){r.otherChart}
	if r.manager.options.ProtectData {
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

// lossByChange renders the change, and says which data it would destroy.
func (r *run) lossByChange(ctx context.Context) (string, error) {
	a := r.newAttempt(r.nextAction())
	if _, err := runSteps(ctx, r.logger, renderSteps(a, a.newDryRun())); err != nil {
		return "", err
	}
	return a.dataLoss(ctx)
}

// lossByLeaving says which data a move would destroy by uninstalling the old release.
func (r *run) lossByLeaving(ctx context.Context) (string, error) {
	_, doomed, err := r.previewLeaving(ctx)
	return describeLoss(doomed, nil), err
}
