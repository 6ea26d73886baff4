package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// Moves reports whether the installed release has to make way for the requested one. Unlike
// Def.IsMoving it also covers a chart of another name, where that is not to be an upgrade.
func (r Request) Moves() bool {
	def := r.Def
	return def.IsMoving() || (!def.Installed.IsZero() && def.InstalledChart != "" && r.ChartName != "" && r.ChartName != def.InstalledChart)
}

// newRunAfterMove is newRun for a call that changes nothing. If the new release's records are to
// take the place of the old one's, the run sees that place as the uninstall will have left it.
func (m *Manager) newRunAfterMove(ctx context.Context, request Request) (*run, error) {
	r, err := m.newRun(ctx, request, nil)
	if err != nil || request.Def.Installed != request.Def.Release {
		return r, err
	}
	old, err := r.leaving(ctx)
	if old != nil {
		r.store.History = nil
	}
	return r, err
}

// leaving returns the release that a move would uninstall first, or nil.
func (r *run) leaving(ctx context.Context) (*target, error) {
	if !r.request.Moves() || r.def.DeletionPolicy != model.DeletionUninstall {
		return nil, nil
	}
	history, err := r.manager.index.Read(ctx, r.def.Installed)
	if err != nil || !history.IsInstalled() {
		return nil, err
	}
	old, replaced, err := r.manager.installedTarget(ctx, r.def, r.def.Installed, history, nil)
	if err != nil || replaced {
		return nil, err
	}
	if obstacle, err := old.whyNotOurs(ctx); err != nil || obstacle != "" {
		return nil, err
	}
	return old, nil
}

// CheckMove reports why a HelmRelease may not leave its installed release for the requested one
// yet. The verdict says that a gate holds the change. An error says that the new release would
// not render, find its objects free, or pass the API server's dry run. CheckMove changes nothing,
// but that it creates the namespace if the Def says so, since no dry run works without it.
func (m *Manager) CheckMove(ctx context.Context, request Request) (model.GateVerdict, error) {
	ctx, end := m.options.Memory.Begin(ctx)
	defer end()
	var passed model.GateVerdict
	r, err := m.newRunAfterMove(ctx, request)
	if err != nil {
		return passed, err
	}
	if err := r.checkTiller(); err != nil {
		return passed, err
	}
	if verdict, err := r.askGate(ctx); err != nil || verdict.Holds() {
		return verdict, err
	}
	plan, err := r.dryRun(ctx, true)
	switch {
	case err != nil:
		return passed, err
	case plan.conflict != nil:
		return passed, actionError(model.Install, r.explainMove(plan.conflict))
	case len(plan.Refusals) > 0:
		return passed, actionError(model.Install, r.explainMove(fmt.Errorf("the API server would refuse %s", strings.Join(plan.Refusals, "; "))))
	}
	return passed, nil
}

// explainMove adds how to finish or undo a move that cannot go ahead.
func (r *run) explainMove(obstacle error) error {
	old := r.def.InstalledMarked().Key()
	finish := "remove the cause"
	if conflict, ok := errors.AsType[*objects.ConflictError](obstacle); ok && conflict.Owner == old {
		finish = "have the chart name that object after its release"
		if r.def.DeletionPolicy != model.DeletionUninstall {
			finish += ", or set spec.deletionPolicy: Uninstall, which first deletes the old release with its data"
		}
	}
	moved, fields := "moved to "+r.release.String(), "spec.targetNamespace and spec.releaseName"
	switch {
	case !r.def.IsMoving():
		moved, fields = "replaced by one of chart "+r.request.ChartName, "the chart "+r.def.InstalledChart
	case old == r.release:
		moved, fields = "moved to storage namespace "+r.store.ID.Namespace, "spec.storageNamespace"
	}
	return fmt.Errorf("release %s keeps running and was not %s: %w. To undo the move, restore %s. To finish it, %s", old, moved, obstacle, fields, finish)
}

// previewLeaving returns the release that a move would uninstall first, and the live
// objects that would go with it. The name is zero if none would be uninstalled.
func (r *run) previewLeaving(ctx context.Context) (none types.NamespacedName, doomed []*manifest.Object, err error) {
	old, err := r.leaving(ctx)
	if old == nil {
		return none, nil, err
	}
	_, doomed, err = old.previewUninstall(ctx)
	return old.release, doomed, err
}

// planLeaving adds the end of a release that the Def no longer names.
func (x *dryRun) planLeaving(ctx context.Context) error {
	leaving, doomed, err := x.attempt.run.previewLeaving(ctx)
	x.leaving = leaving
	x.planDeletions(ctx, doomed)
	if def := x.attempt.op.def; def.IsMoving() && def.DeletionPolicy != model.DeletionUninstall {
		x.plan.Notes = append(x.plan.Notes, leftRunning(def.Installed))
	}
	return err
}

// tryHook notes what would keep a hook's objects from being created.
func (x *dryRun) tryHook(ctx context.Context, hook *hooks.Hook) error {
	stated, err := x.attempt.op.read(ctx, hook.Manifest, manifest.ToApply)
	for _, o := range stated {
		err = cmp.Or(err, x.tryCreate(ctx, o), x.checkHookName(ctx, o))
	}
	return err
}

// checkHookName notes a conflict if a hook's name is taken, and would stay so.
func (x *dryRun) checkHookName(ctx context.Context, o *manifest.Object) error {
	if o.GetName() == "" || o.Is(manifest.CRD) || o.Is(manifest.Namespace) {
		return nil
	}
	live, err := x.get(ctx, o)
	if err != nil || live == nil {
		return err
	}
	err = x.attempt.op.hookConflict(ctx, o.ID(), live)
	conflict, taken := errors.AsType[*objects.ConflictError](err)
	if !taken {
		return err
	}
	// The old release's hooks are free once it is gone.
	if x.leaving.Name == "" || conflict.Owner != x.leaving {
		x.plan.addConflict(conflict)
	}
	return nil
}
