package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/diff"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// Plan is what an install or upgrade would do. It holds no secret.
type Plan struct {
	// ID is that of the Change. Action is empty if nothing is due.
	ID      string         `json:"id,omitempty"`
	Action  Action         `json:"action,omitempty"`
	Objects []ObjectChange `json:"objects,omitempty"`
	// Hooks names the hooks that would run.
	Hooks []string `json:"hooks,omitempty"`
	// Conflicts tells of the objects and CRDs that others have, and Refusals of
	// those that the API server would not take. Either makes the action fail.
	Conflicts []string `json:"conflicts,omitempty"`
	Refusals  []string `json:"refusals,omitempty"`
	// Approval says why a person has to approve it, whatever spec.approval says.
	Approval string `json:"approval,omitempty"`
	// Notes tell of what does not stop it.
	Notes []string `json:"notes,omitempty"`
	// Unknown tells of what could not be found out, and so may differ from the plan.
	Unknown []string `json:"unknown,omitempty"`
	// Restarts names the workloads whose pods would be replaced.
	Restarts []string      `json:"restarts,omitempty"`
	Images   []ImageChange `json:"images,omitempty"`

	conflict *objects.ConflictError
}

// Verb is what would become of an object.
type Verb string

// The verbs.
const (
	Add    Verb = "add"
	Modify Verb = "change"
	Delete Verb = "delete"
	// Recreate deletes an object and creates it anew, since an immutable field changes.
	Recreate Verb = "recreate"
)

// ObjectChange is one object's part in a Plan.
type ObjectChange struct {
	Verb      Verb   `json:"verb"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Diff is the hunks of a unified diff of the object's YAML.
	Diff string `json:"diff"`

	// FoldedFields counts the version labels and checksums that change. If there are any, FoldedDiff is Diff without them.
	FoldedFields int    `json:"-"`
	FoldedDiff   string `json:"-"`
	// Fields has the paths of the other fields that a Modify changes, each on a line.
	Fields string `json:"-"`
}

// ImageChange is a container's other image. From or To is empty if the container is added or removed.
type ImageChange struct {
	Object string `json:"object"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
}

func (c ObjectChange) String() string {
	return manifest.ID{Kind: schema.GroupKind{Kind: c.Kind}, Namespace: c.Namespace, Name: c.Name}.String()
}

// HoldsData reports whether the object is a claim, a volume, a namespace or a StatefulSet.
func (c ObjectChange) HoldsData() bool {
	return slices.ContainsFunc(manifest.DataKinds.UnsortedList(), func(kind schema.GroupKind) bool { return kind.Kind == c.Kind })
}

// Summary reads like "2 to change, 1 to add".
func (p *Plan) Summary() string {
	counts := map[Verb]int{}
	for _, change := range p.Objects {
		counts[change.Verb]++
	}
	var parts []string
	for _, verb := range []Verb{Modify, Add, Recreate, Delete} {
		if counts[verb] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", counts[verb], verb))
		}
	}
	if failing := len(p.Conflicts) + len(p.Refusals); failing > 0 {
		parts = append(parts, fmt.Sprintf("%d that would fail", failing))
	}
	return cmp.Or(strings.Join(parts, ", "), "no object changes")
}

// addChange enters an object, unless its two forms are alike. One of them is nil for an Add or a Delete.
func (p *Plan) addChange(ctx context.Context, verb Verb, before, after *unstructured.Unstructured) {
	id := manifest.IDOf(cmp.Or(before, after))
	change := ObjectChange{Verb: verb, Kind: id.Kind.Kind, Namespace: id.Namespace, Name: redact.From(ctx).Scrub(id.Name), Diff: diff.Objects(ctx, before, after)}
	if change.Diff == "" {
		return
	}
	if verb == Modify || verb == Recreate {
		effects := diff.EffectsOf(ctx, before, after)
		change.FoldedFields, change.FoldedDiff, change.Fields = effects.FoldedFields, effects.Folded, strings.Join(effects.Fields, "\n")
		if effects.RestartsPods {
			p.Restarts = append(p.Restarts, change.String())
		}
		for _, image := range effects.Images {
			p.Images = append(p.Images, ImageChange{Object: change.String(), From: image.From, To: image.To})
		}
	}
	p.Objects = append(p.Objects, change)
}

// AddUnknown enters a text into Unknown, once.
func (p *Plan) AddUnknown(text string) {
	if !slices.Contains(p.Unknown, text) {
		p.Unknown = append(p.Unknown, text)
	}
}

// addHook names a hook that would run.
func (p *Plan) addHook(ctx context.Context, hook *hooks.Hook) {
	p.Hooks = append(p.Hooks, redact.From(ctx).Scrub(hook.Kind+" "+hook.Name))
}

func (p *Plan) addConflict(conflict *objects.ConflictError) {
	p.Conflicts, p.conflict = append(p.Conflicts, conflict.Error()), cmp.Or(p.conflict, conflict)
}

// Plan works out what Sync would do, if no gate held it. It changes nothing.
func (m *Manager) Plan(ctx context.Context, request Request) (*Plan, error) {
	r, err := m.newRunAfterMove(ctx, request)
	if err != nil {
		return nil, err
	}
	return r.plan(ctx)
}

func (r *run) plan(ctx context.Context) (*Plan, error) {
	plan, err := r.dryRun(ctx, false)
	if err == nil && plan.Action != "" {
		plan.Approval, err = r.change().NeedsApproval(ctx)
	}
	return plan, err
}

// dryRun runs the steps of the next install or upgrade, if one is due, against a dry run.
func (r *run) dryRun(ctx context.Context, beforeMove bool) (*Plan, error) {
	a := r.newAttempt(r.nextAction())
	x := a.newDryRun()
	x.beforeMove = beforeMove
	deployed, err := r.isDeployed(ctx)
	if err := cmp.Or(err, x.planLeaving(ctx)); err != nil {
		return nil, err
	}
	if deployed {
		x.plan.Action = ""
		if x.leaving.Name != "" {
			x.plan.Action = Uninstall
		}
		return x.plan, nil
	}
	if _, err := runSteps(ctx, r.logger, deploySteps(a, x)); err != nil {
		return nil, actionError(a.op.action, err)
	}
	a.op.warnOfUnknownFields(ctx)
	x.plan.Notes = append(x.plan.Notes, a.op.notes...)
	x.noteUnjudged(ctx)
	return x.plan, nil
}

// isDeployed reports whether the requested release needs no new revision.
func (r *run) isDeployed(ctx context.Context) (bool, error) {
	latest := r.store.History.Latest()
	if r.want.isForced(r.store.History) {
		return false, nil
	}
	if latest.Status == storage.Deployed && r.want.made(latest) && latest.Digest != r.want.digest && !r.mismatch && r.mayBeWanted() {
		return r.matches(ctx, latest)
	}
	if latest.Status != storage.Deployed || r.want.made(latest) || r.mismatch {
		return latest.Status == storage.Deployed && r.want.made(latest) && latest.Digest == r.want.digest && !r.mismatch, nil
	}
	if err := r.noticeCopy(ctx); err != nil || r.mismatch {
		return false, err
	}
	return r.matches(ctx, latest)
}
