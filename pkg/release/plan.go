package release

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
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

	conflict *objects.ConflictError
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
	return manifest.ID{Kind: schema.GroupKind{Kind: c.Kind}, Namespace: c.Namespace, Name: c.Name}.String()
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
	return x.plan, nil
}

// isDeployed reports whether the requested release needs no new revision.
func (r *run) isDeployed(ctx context.Context) (bool, error) {
	latest := r.store.History.Latest()
	if r.want.isForced(r.store.History) {
		return false, nil
	}
	if latest.Status != storage.Deployed || r.want.made(latest) || r.mismatch {
		return latest.Status == storage.Deployed && r.want.made(latest) && latest.Digest == r.want.digest && !r.mismatch, nil
	}
	if err := r.noticeCopy(ctx); err != nil || r.mismatch {
		return false, err
	}
	return r.matches(ctx, latest)
}
