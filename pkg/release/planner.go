package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/bindings"
	"github.com/helmoperator/helm-operator/internal/redact"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// planner goes the way of an action, with reads and dry runs in place of writes.
type planner struct {
	*session
	plan *Plan
	// leaving is the release that would be uninstalled first, if any.
	leaving types.NamespacedName
	// freed holds the objects that would be deleted.
	freed sets.Set[types.UID]
	// redefined holds the kinds whose CRD the action would write first.
	redefined sets.Set[schema.GroupKind]
}

func (r *run) plan(ctx context.Context) (*Plan, error) {
	action := Upgrade
	if !r.history.installed() || decide(r.observed(), r.want).move == doInstall {
		action = Install
	}
	p := &planner{session: r.newSession(ctx, action), plan: &Plan{ID: r.change().ID, Action: action}, redefined: sets.New[schema.GroupKind]()}
	p.freed = sets.New[types.UID]()
	deployed, err := r.isDeployed(ctx)
	if err := cmp.Or(err, p.planLeaving()); err != nil {
		return nil, err
	}
	if deployed {
		if p.plan.Action = Uninstall; p.leaving.Name == "" {
			p.plan.Action = ""
		}
		return p.plan, nil
	}
	if err := p.readPast(); err != nil {
		return nil, err
	}
	rendered, shipped, objects, err := r.rehearse(p.session)
	if err == nil {
		err = p.planAll(shipped, objects)
	}
	if err != nil {
		return nil, &ActionError{action, err}
	}
	for _, hook := range rendered.Hooks {
		if p.runs(hook) {
			p.plan.Hooks = append(p.plan.Hooks, redact.From(ctx).Scrub(hook.Kind+" "+hook.Name))
		}
	}
	return p.plan, nil
}

func (p *planner) planAll(shipped, objects []*object) error {
	if p.hr.Spec.GetCRDs() == v1.CRDsSkip {
		shipped = nil
	}
	for _, b := range p.unbound(append(crdsAmong(objects, true), crdsAmong(shipped, false)...)) {
		if err := p.planCRD(b); err != nil {
			return err
		}
	}
	kept := sets.New[objectID]()
	for _, o := range objects {
		if kept.Insert(o.id()); o.id().kind == crdKind {
			continue
		}
		if err := p.planObject(o); err != nil {
			return err
		}
	}
	return p.planPruning(kept)
}

func (p *planner) planCRD(b *binding) error {
	if err := p.inspect(p.ctx, b); err != nil {
		return err
	}
	if b.live != nil && p.freed.Has(b.live.GetUID()) {
		b.standing = crdAbsent
	} else if b.live != nil && p.leaving.Name != "" && ownerOf(b.live) == p.leaving {
		b.standing = crdVacant
	}
	switch {
	case b.standing == crdForeign && b.templated:
		p.plan.addConflict(p.conflict(b.id(), b.live))
		return nil
	case b.standing == crdForeign && b.live != nil:
		p.plan.Notes = append(p.plan.Notes, fmt.Sprintf("%s is used as it is: its owner is %s", b.id(), cmp.Or(bindings.OwnerOf(b.live), "no release")))
		return nil
	case b.standing == crdForeign, b.standing != crdAbsent && !b.templated && p.hr.Spec.GetCRDs() != v1.CRDsCreateReplace:
		return nil
	}
	for _, kind := range kindsDefinedBy(b.Unstructured) {
		p.redefined.Insert(kind.GroupVersionKind.GroupKind())
	}
	if b.standing != crdAbsent {
		p.bindings[b.GetName()] = b
		return p.planUpdate(b.object, b.live, b.templated, !b.templated || p.hr.Spec.ForceUpgrade)
	}
	// Whoever may not read the reservations still gets a plan.
	err := p.client.options.Bindings.Probe(p.ctx, p.release.String(), b.GetName())
	if refusal, ok := errors.AsType[*bindings.Refusal](err); ok && refusal.Owner != p.leaving.String() {
		p.plan.addConflict(reservedConflict(refusal))
	}
	p.add(Add, nil, b.Unstructured)
	return nil
}

func (p *planner) planObject(o *object) error {
	live, err := p.live(p.ctx, o)
	if err != nil {
		return err
	}
	if live == nil || p.freed.Has(live.GetUID()) {
		_, err := p.api(o).Create(p.ctx, o.Unstructured, metav1.CreateOptions{DryRun: dryRun})
		p.noteRefusal(o, err)
		p.add(Add, nil, o.Unstructured)
	} else if conflict := p.conflict(o.id(), live); conflict != nil {
		p.plan.addConflict(conflict)
	} else {
		return p.planUpdate(o, live, true, p.hr.Spec.ForceUpgrade)
	}
	return nil
}

func (p *planner) planUpdate(o *object, live *unstructured.Unstructured, templated, force bool) error {
	if o = (&object{o.DeepCopy(), o.resource}); templated {
		p.mark(o)
	}
	p.annotate(o)
	after := o.Unstructured
	if force {
		o.SetResourceVersion(live.GetResourceVersion())
		replaced, err := p.api(o).Update(p.ctx, o.Unstructured, metav1.UpdateOptions{DryRun: dryRun})
		if p.noteRefusal(o, err); err == nil {
			after = replaced
		}
	} else {
		patchType, patch, err := threeWayPatch(p.past.versions[o.id()], o, live)
		if err != nil || patch == nil {
			return err
		}
		var refusal error
		if after, refusal = p.tryPatch(o, live, patchType, patch); after == nil {
			return refusal
		}
		p.noteRefusal(o, refusal)
	}
	p.add(Modify, live, after)
	return nil
}

// noteRefusal passes over what says nothing of the action itself: the planner's own
// lack of rights, or a namespace or CRD that the action would have made by then.
func (p *planner) noteRefusal(o *object, err error) {
	if (apierrors.IsInvalid(err) || (err != nil && strings.Contains(err.Error(), "denied"))) && !p.redefined.Has(o.id().kind) {
		p.plan.Refusals = append(p.plan.Refusals, redact.From(p.ctx).Message(fmt.Sprintf("%s: %v", o.id(), err)))
	}
}

func (p *planner) planPruning(kept sets.Set[objectID]) error {
	for _, o := range p.past.objects {
		if kept.Has(o.id()) {
			continue
		}
		live, err := p.live(p.ctx, o)
		if err != nil {
			return err
		}
		if live != nil && p.removable(o, live) {
			p.freed.Insert(live.GetUID())
			p.add(Delete, live, nil)
		}
	}
	return nil
}

func (p *planner) add(verb Verb, before, after *unstructured.Unstructured) {
	secrets, id := redact.From(p.ctx), idOf(cmp.Or(before, after))
	if diff := diffObjects(p.ctx, before, after); diff != "" {
		p.plan.Objects = append(p.plan.Objects, ObjectChange{Verb: verb, Kind: id.kind.Kind, Namespace: id.namespace, Name: secrets.Scrub(id.name), Diff: diff})
	}
}

// planLeaving adds the end of a release that the spec no longer names.
func (p *planner) planLeaving() (err error) {
	old, installed := p.hr.InstalledRelease()
	if !installed || old == p.release {
		return nil
	}
	if p.hr.Spec.DeletionPolicy != v1.DeletionPolicyUninstall {
		p.plan.Notes = append(p.plan.Notes, fmt.Sprintf("release %s is left running, and is no longer managed", old))
		return nil
	}
	t := p.client.newTarget(p.hr, old, nil)
	if t.history, err = p.client.readHistory(p.ctx, old); err != nil || !t.history.latest().owner.Is(p.hr.Key()) {
		return err
	}
	leaving := &planner{session: t.newSession(p.ctx, Uninstall), plan: p.plan, freed: p.freed}
	if err := leaving.readPast(); err != nil {
		return err
	}
	leaving.final, p.leaving = true, old
	return leaving.planPruning(nil)
}
