package release

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// PlanRemoval works out what deleting a HelmRelease would do to its release. It changes nothing.
func (m *Manager) PlanRemoval(ctx context.Context, def *model.Def) (*Plan, error) {
	deleting, id := *def, cmp.Or(def.Installed, def.Release)
	deleting.Deleting = true
	history, err := m.index.Read(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case !history.IsInstalled():
		return &Plan{Notes: []string{fmt.Sprintf("there is no release %s to uninstall", id)}}, nil
	case def.DeletionPolicy == model.DeletionOrphan:
		return &Plan{Notes: []string{leftRunning(id)}}, nil
	}
	t, _, err := m.installedTarget(ctx, &deleting, id, history, nil)
	if err != nil {
		return nil, err
	}
	if obstacle, err := t.whyNotOurs(ctx); err != nil || obstacle != "" {
		return &Plan{Notes: []string{fmt.Sprintf("release %s is left in place: %s", id, obstacle)}}, err
	}
	preview, doomed, err := t.previewUninstall(ctx)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Action: Uninstall}
	for _, live := range doomed {
		plan.addChange(ctx, Delete, live.Unstructured, nil)
	}
	for _, hook := range preview.rules.Hooks {
		if preview.op.runs(hook) {
			plan.addHook(ctx, hook)
		}
	}
	preview.warnOfKept(ctx)
	plan.Notes = preview.op.notes
	return plan, nil
}

func leftRunning(release model.ReleaseID) string {
	return fmt.Sprintf("release %s is left running, and is no longer managed", release)
}

// previewUninstall returns the live objects that an uninstall would delete, and the deleter that has gone through them.
func (t *target) previewUninstall(ctx context.Context) (preview *deleter, doomed []*manifest.Object, err error) {
	op := t.newOperation(model.Uninstall)
	op.isDryRun = true
	if err := op.readPrevious(ctx); err != nil {
		return nil, nil, err
	}
	latest, err := t.latestRecord(ctx)
	if err != nil {
		return nil, nil, err
	}
	preview = op.newDeleter(objects.Uninstall, nil, latest.Release.Hooks).previewOnly()
	// An uninstall also goes by the keep policy in the manifest.
	dropped := manifest.Filter(op.rules.Previous.DroppedBy(nil), func(o *manifest.Object) bool { return !manifest.HasKeepPolicy(o) })
	if _, err := preview.deleteDropped(ctx, dropped, nil); err != nil {
		return nil, nil, err
	}
	doomed, listed := slices.Clone(preview.gone), maps.Clone(preview.deleted)
	byHooks, err := preview.deleteDataForHooks(ctx)
	return preview, append(doomed, manifest.Filter(byHooks, func(o *manifest.Object) bool { return listed[o.ID()] == "" })...), err
}
