package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// attempt is the revision that an install, upgrade or rollback makes. Its methods are the
// steps that only read, and so are the same for a dry run.
type attempt struct {
	run *run
	op  *operation

	// resolved is the chart and values. A rollback has none.
	resolved *render.Resolved
	// expectedKinds are the kinds that a dry run pretends the cluster to serve.
	expectedKinds []schema.GroupVersionKind

	// release is the content of the new record, and customLabels the labels that it inherits.
	release      *storage.Release
	customLabels map[string]string
	// objects are those of its manifest.
	objects []*manifest.Object
}

func (r *run) newAttempt(action model.Action) *attempt {
	return &attempt{run: r, op: r.newOperation(action)}
}

// newDeleter returns the deleter for the attempt's prune and for its hooks.
func (a *attempt) newDeleter() *deleter {
	return a.op.newDeleter(objects.Prune, a.objects, a.release.Hooks)
}

// checkNamespace fails an install early, with advice, if it would have nowhere to go.
func (a *attempt) checkNamespace(ctx context.Context) error {
	op, def := a.op, a.op.def
	if op.action != model.Install {
		return nil
	}
	advice := map[string]string{op.store.ID.Namespace: "create it, or change spec.storageNamespace"}
	advice[op.release.Namespace] = "create it, or set spec." + op.options.SpecPrefix + "createNamespace"
	if def.CreateNamespace {
		delete(advice, op.release.Namespace)
	}
	if def.KubeConfig == nil {
		// The HelmRelease itself is proof of that one.
		delete(advice, def.Ref.Namespace)
	}
	for _, namespace := range slices.Sorted(maps.Keys(advice)) {
		ending, err := op.manager.clients.NamespaceEnding(ctx, namespace)
		if err != nil {
			return err
		}
		if ending {
			return fmt.Errorf("namespace %s does not exist, or is being deleted: %s", namespace, advice[namespace])
		}
	}
	return nil
}

func (a *attempt) resolveValues(ctx context.Context) (err error) {
	a.resolved, err = a.run.resolve(ctx)
	if err != nil || a.op.options.SkipSchemaValidation {
		return err
	}
	return a.op.manager.renderer.CheckValues(ctx, a.resolved)
}

// resolve returns the chart and values as the next install or upgrade would use
// them: with reused values merged in, and disabled subcharts taken out.
func (r *run) resolve(ctx context.Context) (*render.Resolved, error) {
	if err := r.admit(ctx); err != nil {
		return nil, err
	}
	input := render.Input{Helm: r.def.Helm, Chart: r.request.Chart, Values: r.request.Values}
	if r.def.ReuseValues && r.nextAction() == model.Upgrade {
		stored, err := r.store.Load(ctx, r.store.History.InService().Version)
		if err != nil {
			return nil, err
		}
		input.Reuse = &render.Reused{Chart: stored.Release.Chart, Values: stored.Release.Values}
	}
	return render.Resolve(input)
}

// renderChart renders the chart against the cluster as it is now.
func (a *attempt) renderChart(ctx context.Context) (*render.Result, error) {
	view, err := a.op.currentView(ctx)
	if err != nil {
		return nil, err
	}
	view.expect(a.expectedKinds)
	request := a.op.renderRequest(a.resolved, view)
	request.Revision = a.op.store.History.Latest().Version + 1
	if a.op.action == model.Install {
		// Helm renders each install as revision 1, even one that continues a history.
		request.Revision, request.IsInstall = 1, true
	}
	return a.op.manager.renderer.Render(ctx, request)
}

func (a *attempt) render(ctx context.Context) error {
	rendered, err := a.renderChart(ctx)
	if err != nil {
		return err
	}
	a.release = a.nextRelease(&storage.Release{
		Chart: a.resolved.Chart, Values: a.resolved.Values, Manifest: rendered.Manifest, Hooks: rendered.Hooks, Info: storage.Info{Notes: rendered.Notes},
	}, a.op.objects.Method())
	if a.op.action == model.Upgrade {
		history := a.op.store.History
		if err := a.continueFrom(ctx, history.InService(), history.Latest()); err != nil {
			return err
		}
	}
	a.objects, err = a.op.read(ctx, rendered.Manifest, manifest.ToApply)
	return err
}

// copyRevision takes the new revision from an earlier one. It refuses one that could be
// restored only in part.
func (a *attempt) copyRevision(ctx context.Context, earlier storage.Revision) error {
	op := a.op
	stored, err := op.store.Load(ctx, earlier.Version)
	switch {
	case err != nil:
		return err
	case stored.Unreadable:
		return fmt.Errorf("revision %d cannot be restored: its record is corrupt", earlier.Version)
	case op.isCopy(stored):
		return fmt.Errorf("revision %d cannot be restored: its record was written for namespace %s", earlier.Version, stored.Release.Namespace)
	}
	a.objects, err = op.locator.Locate(ctx, stored.Release.Manifest, manifest.ToApply)
	if err != nil {
		return fmt.Errorf("revision %d cannot be restored: %w", earlier.Version, err)
	}
	options := rollbackApply(op.def, stored.Release.ApplyMethod)
	op.objects.SetMethod(options.Method)
	a.release = a.nextRelease(stored.Release.Copy(), options.Method)
	a.release.Info.Description = storage.RollbackDescription + strconv.Itoa(earlier.Version)
	// helm-controller's Helm does not know this field, and would come to another digest of the record.
	if op.def.Helm == model.Helm4 && !op.def.KeepsSnapshots {
		a.release.Info.RollbackRevision = earlier.Version
	}
	return a.continueFrom(ctx, op.store.History.Latest(), earlier)
}

// rollbackApply says how a rollback writes. Unless it is told a method, Helm 4 applies a
// revision by the one with which it was applied the first time.
func rollbackApply(def *model.Def, original model.ApplyMethod) model.Apply {
	options := def.Rollback.Apply
	options.Method = model.ClientSideApply
	if def.Helm == model.Helm4 {
		options.Method = methodAfter(def.Rollback.Apply, original)
	}
	return options
}

// nextRelease makes the content of a revision that of the next, pending one.
func (a *attempt) nextRelease(release *storage.Release, method model.ApplyMethod) *storage.Release {
	op, now, words := a.op, hooks.Time{Time: a.op.now()}, recordWordsOf[a.op.action]
	release.Name, release.Namespace, release.Version = op.release.Name, op.release.Namespace, op.store.History.Latest().Version+1
	release.Info = storage.Info{FirstDeployed: now, LastDeployed: now, Status: words.pendingStatus, Description: words.pending, Notes: release.Info.Notes}
	release.ApplyMethod = ""
	if op.def.Helm == model.Helm4 {
		release.ApplyMethod = method
	}
	return release
}

// continueFrom carries over what Helm does: the time of the first deployment from one
// revision, and the labels that people have set from another.
func (a *attempt) continueFrom(ctx context.Context, forTime, forLabels storage.Revision) error {
	timed, err := a.op.store.Load(ctx, forTime.Version)
	if err != nil {
		return err
	}
	labelled, err := a.op.store.Load(ctx, forLabels.Version)
	if err != nil {
		return err
	}
	a.release.Info.FirstDeployed, a.customLabels = timed.Release.Info.FirstDeployed, labelled.CustomLabels()
	return nil
}
