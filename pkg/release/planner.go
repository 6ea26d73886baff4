package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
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
	// freedServices holds the deleted Services as JSON, for the ports that they give back.
	freedServices string
	// added holds the objects that the action would make, hooks too.
	added sets.Set[objectID]
	// beforeMove is set where the old release goes on the strength of this plan. The
	// plan is then made with the release's own rights, and covers hooks and the record.
	beforeMove bool
}

func (r *run) newPlanner(ctx context.Context) *planner {
	action := r.nextAction()
	return &planner{
		session: r.newSession(ctx, action), plan: &Plan{ID: r.change().ID, Action: action},
		redefined: sets.New[schema.GroupKind](), freed: sets.New[types.UID](), added: sets.New[objectID](),
	}
}

func (r *run) plan(ctx context.Context) (*Plan, error) {
	p := r.newPlanner(ctx)
	if err := r.fillPlan(p); err != nil {
		return nil, err
	}
	return p.plan, nil
}

func (r *run) fillPlan(p *planner) error {
	deployed, err := r.isDeployed(p.ctx)
	if err := cmp.Or(err, r.planLeaving(p)); err != nil {
		return err
	}
	if deployed {
		p.plan.Action = ""
		if p.leaving.Name != "" {
			p.plan.Action = Uninstall
		}
		return nil
	}
	if err := p.readPast(); err != nil {
		return err
	}
	rendered, shipped, objects, err := r.rehearse(p.session)
	if err == nil {
		err = p.planRelease(rendered, shipped, objects)
	}
	if err != nil {
		return &ActionError{p.action, err}
	}
	p.reportKept()
	p.reportUnknownFields()
	p.plan.Notes = append(p.plan.Notes, p.notes...)
	return nil
}

func (p *planner) planRelease(rendered *helmrelease.Release, shipped, objects []*object) error {
	for _, o := range objects {
		p.added.Insert(o.id())
	}
	for _, hook := range rendered.Hooks {
		if p.runs(hook) {
			p.added.Insert(objectID{kind: schema.GroupKind{Kind: hook.Kind}, name: hook.Name})
			p.plan.Hooks = append(p.plan.Hooks, redact.From(p.ctx).Scrub(hook.Kind+" "+hook.Name))
		}
	}
	if p.beforeMove && p.hr.CreateNamespace {
		if err := p.createNamespace(objects); err != nil {
			return err
		}
	}
	if err := p.planAll(shipped, objects); err != nil || !p.beforeMove {
		return err
	}
	return p.tryRest(rendered)
}

func (p *planner) planAll(shipped, objects []*object) error {
	if p.hr.CRDs == model.CRDsSkip {
		shipped = nil
	}
	for _, b := range p.unbound(append(crdsAmong(objects, true), crdsAmong(shipped, false)...)) {
		if err := p.planCRD(b); err != nil {
			return err
		}
	}
	for _, o := range objects {
		if o.id().kind == crdKind {
			continue
		}
		if err := p.planObject(o); err != nil {
			return err
		}
	}
	doomed, err := p.foreseeDeletions(p.dropped(objects))
	p.planDeletions(doomed)
	return err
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
	case b.standing == crdForeign, b.standing != crdAbsent && !b.templated && p.hr.CRDs != model.CRDsCreateReplace:
		return nil
	}
	for _, kind := range kindsDefinedBy(b.Unstructured) {
		p.redefined.Insert(kind.GroupVersionKind.GroupKind())
	}
	if b.standing != crdAbsent {
		p.bindings[b.GetName()] = b
		return p.planUpdate(b.object, b.live, b.templated, !b.templated || p.hr.Apply.Force)
	}
	// Whoever may not read the reservations still gets a plan.
	err := p.client.options.Bindings.Probe(p.ctx, p.release.String(), b.GetName())
	if refusal, ok := errors.AsType[*bindings.Refusal](err); ok && refusal.Owner != p.leaving.String() {
		p.plan.addConflict(reservedConflict(refusal))
	}
	p.add(Add, nil, b.Unstructured)
	if p.beforeMove {
		return p.tryCreate(b.object)
	}
	return nil
}

func (p *planner) planObject(o *object) error {
	live, err := p.live(p.ctx, o)
	if err != nil {
		return err
	}
	if live == nil || p.freed.Has(live.GetUID()) || live.GetDeletionTimestamp() != nil {
		p.add(Add, nil, o.Unstructured)
		return p.tryCreate(o)
	}
	if conflict := p.conflict(o.id(), live); conflict != nil {
		p.plan.addConflict(conflict)
		return nil
	}
	return p.planUpdate(o, live, true, p.hr.Apply.Force)
}

func (p *planner) planUpdate(o *object, live *unstructured.Unstructured, templated, force bool) error {
	o = objectOf(infoOf(o))
	if templated {
		p.mark(o)
	}
	p.annotate(o)
	after, replaced, refusal := p.forceReplace(o, live, force, dryRun)
	if replaced && refusal != nil {
		after = o.Unstructured
	}
	if !replaced {
		patchType, patch, err := p.patchFor(o, live)
		if err != nil || patch == nil {
			return err
		}
		if after, refusal = p.tryPatch(o, live, patchType, patch); after == nil {
			return refusal
		}
	}
	p.add(Modify, live, after)
	return p.noteRefusal(o.id(), refusal)
}

func (p *planner) planDeletions(doomed []*object) {
	for _, live := range doomed {
		p.freed.Insert(live.GetUID())
		p.add(Delete, live.Unstructured, nil)
		if live.GetKind() == "Service" {
			p.freedServices += string(encodeJSON(live.Object["spec"]))
		}
	}
}

func (p *planner) add(verb Verb, before, after *unstructured.Unstructured) {
	secrets, id := redact.From(p.ctx), idOf(cmp.Or(before, after))
	if diff := diffObjects(p.ctx, before, after); diff != "" {
		p.plan.Objects = append(p.plan.Objects, ObjectChange{Verb: verb, Kind: id.kind.Kind, Namespace: id.namespace, Name: secrets.Scrub(id.name), Diff: diff})
	}
}

// planLeaving adds the end of a release that the spec no longer names.
func (r *run) planLeaving(p *planner) error {
	leaving, doomed, err := r.foreseeLeaving(p.ctx)
	p.leaving = leaving
	p.planDeletions(doomed)
	if old, installed := p.hr.Installed.Key(), !p.hr.Installed.IsZero(); installed && old != p.release && p.hr.DeletionPolicy != model.DeletionUninstall {
		p.plan.Notes = append(p.plan.Notes, fmt.Sprintf("release %s is left running, and is no longer managed", old))
	}
	return err
}
