package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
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

// Plan is what an install or upgrade would do. It holds no secret.
type Plan struct {
	// ID is that of the Change. Both it and Action are empty if no revision is due.
	ID      string         `json:"id,omitempty"`
	Action  Action         `json:"action,omitempty"`
	Objects []ObjectChange `json:"objects,omitempty"`
	// Hooks names the hooks that would run.
	Hooks []string `json:"hooks,omitempty"`
	// Conflicts tells of the objects and CRDs that others have, and Refusals of
	// those that the API server would not take. Either makes the action fail.
	Conflicts []string `json:"conflicts,omitempty"`
	Refusals  []string `json:"refusals,omitempty"`
	// Notes tell of what does not stop it.
	Notes []string `json:"notes,omitempty"`
}

// Verb is what would become of an object.
type Verb string

// The verbs.
const (
	Add    Verb = "add"
	Modify Verb = "change"
	Delete Verb = "delete"
)

// ObjectChange is one object's part in a Plan.
type ObjectChange struct {
	Verb      Verb   `json:"verb"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Diff is the hunks of a unified diff of the object's YAML.
	Diff string `json:"diff"`
}

func (c ObjectChange) String() string {
	return objectID{schema.GroupKind{Kind: c.Kind}, c.Namespace, c.Name}.String()
}

// Summary reads like "2 to change, 1 to add".
func (p *Plan) Summary() string {
	counts := map[Verb]int{}
	for _, change := range p.Objects {
		counts[change.Verb]++
	}
	var parts []string
	for _, verb := range []Verb{Modify, Add, Delete} {
		if counts[verb] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", counts[verb], verb))
		}
	}
	if failing := len(p.Conflicts) + len(p.Refusals); failing > 0 {
		parts = append(parts, fmt.Sprintf("%d that would fail", failing))
	}
	return cmp.Or(strings.Join(parts, ", "), "no object changes")
}

// Plan works out what Sync would do, if no gate held it. It changes nothing.
func (c *Client) Plan(ctx context.Context, desired Desired) (*Plan, error) {
	r, err := c.newRun(ctx, desired, nil)
	if err != nil {
		return nil, err
	}
	r.previewing = true
	if latest := r.history.latest(); latest.status == helmrelease.StatusDeployed {
		same := latest.digest == r.want.digest
		if !r.want.made(latest) {
			same, err = r.matches(ctx, latest)
		}
		if same || err != nil {
			return &Plan{}, err
		}
	}
	return r.plan(ctx)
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
	leaving := &planner{session: t.newSession(p.ctx, Uninstall), plan: p.plan}
	if err := leaving.readPast(); err != nil {
		return err
	}
	leaving.final, p.leaving = true, old
	return leaving.planPruning(nil)
}

// planner goes the way of an action, with reads and dry runs in place of writes.
type planner struct {
	*session
	plan *Plan
	// leaving is the release that would be uninstalled first, if any.
	leaving types.NamespacedName
	// redefined holds the kinds whose CRD the action would write first.
	redefined sets.Set[schema.GroupKind]
}

func (r *run) plan(ctx context.Context) (*Plan, error) {
	action := Upgrade
	if !r.history.installed() || decide(r.observed(), r.want).move == doInstall {
		action = Install
	}
	p := &planner{session: r.newSession(ctx, action), plan: &Plan{ID: r.change().ID, Action: action}, redefined: sets.New[schema.GroupKind]()}
	if err := p.readPast(); err != nil {
		return nil, err
	}
	rendered, shipped, objects, err := r.rehearse(p.session)
	if err == nil {
		err = cmp.Or(p.planLeaving(), p.planAll(shipped, objects))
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
	switch {
	case b.standing == crdForeign && b.templated:
		p.plan.Conflicts = append(p.plan.Conflicts, p.conflict(b.id(), b.live).Error())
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
	if refusal, ok := errors.AsType[*bindings.Refusal](p.client.options.Bindings.Probe(p.ctx, p.release.String(), b.GetName())); ok {
		p.plan.Conflicts = append(p.plan.Conflicts, reservedConflict(refusal).Error())
	}
	p.add(Add, nil, b.Unstructured)
	return nil
}

func (p *planner) planObject(o *object) error {
	live, err := p.live(p.ctx, o)
	if err != nil {
		return err
	}
	if live == nil || (p.leaving.Name != "" && ownerOf(live) == p.leaving) {
		_, err := p.api(o).Create(p.ctx, o.Unstructured, metav1.CreateOptions{DryRun: dryRun})
		p.noteRefusal(o, err)
		p.add(Add, nil, o.Unstructured)
	} else if conflict := p.conflict(o.id(), live); conflict != nil {
		p.plan.Conflicts = append(p.plan.Conflicts, conflict.Error())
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
