package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/diff"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// dryRun is the executor of a plan. It reads, lets the API server judge each write without
// storing it, and notes the outcome. Unlike the action it does not stop at a conflict or a
// refusal, so that the plan shows all of them.
type dryRun struct {
	attempt *attempt
	// writer gives objects their marks, and client sends them as dry runs.
	writer *writer
	client *apply.Client
	plan   *Plan
	// beforeMove is set where the old release goes on the strength of this plan. The
	// plan is then made with the release's own rights, and covers the record.
	beforeMove bool

	shipped []*manifest.Object
	applied applied
	// planned holds the hooks that the plan names already. One may run on two events.
	planned sets.Set[*hooks.Hook]
	pending pendingChanges
	// unjudged has the objects on which the API server gave no verdict, by the reason.
	unjudged map[string][]string
	// leaving is the release that would be uninstalled first, if any.
	leaving types.NamespacedName
}

func (a *attempt) newDryRun() *dryRun {
	op := a.op
	op.isDryRun = true
	return &dryRun{
		attempt: a, writer: op.newWriter(), client: op.objects.DryRun(), plan: &Plan{ID: a.run.change().ID, Action: Action(op.action)},
		planned: sets.New[*hooks.Hook](), pending: newPendingChanges(), unjudged: map[string][]string{},
	}
}

// applyCRDsFolders only has the render find the kinds that the folders define. claimObjects
// plans the CRDs themselves, when it is known which of them the templates have too.
func (x *dryRun) applyCRDsFolders(ctx context.Context) error {
	op := x.attempt.op
	shipped, err := op.readCRDsFolders(ctx, x.attempt.resolved)
	if op.options.CRDs != model.CRDsSkip {
		x.shipped, x.attempt.expectedKinds = shipped, op.locator.Declared()
	}
	if op.updatesCRDs() {
		op.redefining = shipped
	}
	return err
}

func (x *dryRun) claimObjects(ctx context.Context) error {
	a := x.attempt
	x.pending.noteCreations(a.objects, slices.DeleteFunc(slices.Clone(a.release.Hooks), func(hook *hooks.Hook) bool { return !a.op.runs(hook) }))
	if x.beforeMove && a.op.def.CreateNamespace {
		// This is the one real write: no dry run works in a namespace that does not exist.
		if err := x.writer.createNamespace(ctx, a.objects); err != nil {
			return err
		}
	}
	for _, crd := range x.writer.binder.Unbound(append(crds.Templated(a.objects...), crds.Shipped(x.shipped...)...)) {
		if err := x.planCRD(ctx, crd); err != nil {
			return err
		}
	}
	return nil
}

func (x *dryRun) recordPending(ctx context.Context) error {
	if !x.beforeMove {
		return nil
	}
	store := x.attempt.op.store
	draft, err := store.Draft(x.attempt.release, nil, storage.Labels{})
	if err != nil {
		return err
	}
	return x.noteRefusal(ctx, manifest.ID{Kind: manifest.Secret, Namespace: store.ID.Namespace, Name: draft.Name()}, store.TryCreate(ctx, draft))
}

func (x *dryRun) runHooks(ctx context.Context, event hooks.Event) error {
	for _, hook := range hooks.Select(x.attempt.release.Hooks, event) {
		if x.planned.Has(hook) || !x.attempt.op.runs(hook) {
			continue
		}
		x.planned.Insert(hook)
		x.plan.addHook(ctx, hook)
		err := x.tryHook(ctx, hook)
		if err != nil && (x.beforeMove || cluster.IsOutage(err)) {
			return err
		} else if err != nil {
			// An earlier hook may define its kind, or the user may not read it.
			x.cannotJudge("hook "+hook.Kind+" "+hook.Name, err.Error())
		}
	}
	return nil
}

func (x *dryRun) apply(ctx context.Context) (err error) {
	// claimObjects has planned the CRDs.
	others := manifest.Filter(x.attempt.objects, func(o *manifest.Object) bool { return !o.Is(manifest.CRD) })
	x.applied, err = applier{writer: x, conflictOver: x.attempt.op.conflictOver}.apply(ctx, others)
	return err
}

func (x *dryRun) prune(ctx context.Context) error {
	preview := x.attempt.newDeleter().previewOnly()
	isCRD := func(o *manifest.Object) bool { return o.Is(manifest.CRD) }
	_, err := preview.prune(ctx, append(manifest.Filter(x.attempt.objects, isCRD), x.applied.all...))
	x.planDeletions(ctx, preview.gone)
	preview.warnOfKept(ctx)
	return err
}

// A dry run has nothing to wait for, and no record to complete.
func (*dryRun) awaitInterruptedHooks(context.Context) error                  { return nil }
func (*dryRun) awaitReady(context.Context) error                             { return nil }
func (*dryRun) recordDeployed(context.Context) error                         { return nil }
func (*dryRun) awaitGone(context.Context, *manifest.Object, types.UID) error { return nil }

// get does not find an object that would have been deleted by then.
func (x *dryRun) get(ctx context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	live, err := x.writer.get(ctx, o)
	if live != nil && x.pending.deleted.Has(live.GetUID()) {
		return nil, nil
	}
	return live, err
}

func (x *dryRun) conflict(conflict *objects.ConflictError) error {
	x.plan.addConflict(conflict)
	return nil
}

func (x *dryRun) create(ctx context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	x.plan.addChange(ctx, Add, nil, o.Unstructured)
	return o.Unstructured, x.tryCreate(ctx, x.writer.withHelmsMarks(o))
}

func (x *dryRun) update(ctx context.Context, o *manifest.Object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if op := x.attempt.op; op.options.TakeOwnership && op.rules.Conflict(o.ID(), live) != nil {
		x.plan.Notes = append(x.plan.Notes, redact.From(ctx).Scrub(o.ID().String())+" exists, and is taken over")
	}
	o = x.writer.withHelmsMarks(o)
	x.writer.annotate(o)
	change := x.writer.change(o, live)
	var (
		after   *unstructured.Unstructured
		refusal error
	)
	isRedefined := x.pending.redefined.Has(o.ID().Kind)
	if !isRedefined {
		after, refusal = x.client.Update(ctx, change)
	}
	if isRedefined || refusal != nil {
		// The plan still shows what was asked for. Under its old CRD, the API server would drop a new field.
		var err error
		after, err = change.Predict()
		if err != nil {
			return nil, err
		}
	}
	listed, verb := len(x.plan.Objects), Modify
	recreated, refusal := x.attempt.op.mayRecreate(ctx, o, live, refusal)
	if recreated {
		verb = Recreate
	}
	x.plan.addChange(ctx, verb, live, after)
	switch changes := len(x.plan.Objects) > listed; {
	case isRedefined && changes:
		x.cannotJudge(o.ID().String(), redefinedReason)
	case refusal == nil && diff.RestartsPods(live, after):
		refusal = x.tryPod(ctx, o, false)
	case !changes && apierrors.IsForbidden(refusal) && lacksRights(refusal.Error()) && !x.beforeMove:
		refusal = nil
	}
	return live, x.noteRefusal(ctx, o.ID(), refusal)
}

// planCRD says what binding and writing one CRD would do.
func (x *dryRun) planCRD(ctx context.Context, crd *crds.Binding) error {
	op, binder := x.attempt.op, x.writer.binder
	if err := binder.Inspect(ctx, crd); err != nil {
		return err
	}
	if crd.Live != nil && x.pending.deleted.Has(crd.Live.GetUID()) {
		crd.Ownership = crds.Absent
	} else if crd.Live != nil && x.leaving.Name != "" && manifest.OwnerOf(crd.Live) == x.leaving {
		crd.Ownership = crds.Orphaned
	}
	switch {
	case crd.Ownership == crds.Foreign && crd.Templated:
		return x.conflict(binder.ConflictOver(crd))
	case crd.Ownership == crds.Foreign && crd.Live != nil:
		x.plan.Notes = append(x.plan.Notes, fmt.Sprintf("%s is used as it is: its owner is %s", crd.ID(), describeOwner(crd.Live)))
		return nil
	case crd.Ownership == crds.Foreign, crd.Ownership != crds.Absent && !crd.Templated && !op.updatesCRDs():
		return nil
	}
	if crd.Live == nil || !sameDefinition(crd.Unstructured, crd.Live) {
		x.pending.noteDefinition(crd.Unstructured)
	}
	if crd.Ownership == crds.Absent {
		return x.planNewCRD(ctx, crd)
	}
	binder.Note(crd)
	if crd.Templated {
		_, err := x.update(ctx, crd.Object, crd.Live)
		return err
	}
	after, refusal := x.writer.updateShipped(ctx, x.client, crd.Object, crd.Live)
	if refusal != nil {
		after = crd.Unstructured
	}
	x.plan.addChange(ctx, Modify, crd.Live, after)
	return x.noteRefusal(ctx, crd.ID(), refusal)
}

func (x *dryRun) planNewCRD(ctx context.Context, crd *crds.Binding) error {
	op := x.attempt.op
	// Any other error is left out: whoever may not read the reservations still gets a plan.
	err := op.manager.options.Bindings.Probe(ctx, op.release.String(), crd.GetName())
	if refusal, ok := errors.AsType[*crds.Refusal](err); ok && refusal.Owner != x.leaving.String() {
		x.plan.addConflict(refusal.Conflict())
	}
	x.plan.addChange(ctx, Add, nil, crd.Unstructured)
	// With the release's mark on it, the operator's own webhook does not take it for someone else's.
	marked := crd.Copy()
	manifest.Annotate(marked, map[string]string{crds.OwnerAnnotation: op.release.String()})
	if err != nil && !x.beforeMove {
		// The plan has the conflict, or else the user may not read the reservations.
		return nil
	}
	return x.tryCreate(ctx, marked)
}

func (x *dryRun) planDeletions(ctx context.Context, doomed []*manifest.Object) {
	for _, live := range doomed {
		x.pending.noteDeletion(live)
		x.plan.addChange(ctx, Delete, live.Unstructured, nil)
	}
}
