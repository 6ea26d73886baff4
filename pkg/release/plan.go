package release

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

	conflict *ConflictError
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
func (c *Manager) Plan(ctx context.Context, desired Request) (*Plan, error) {
	r, err := c.newRun(ctx, desired, nil)
	if err != nil {
		return nil, err
	}
	return r.planWithApproval(ctx)
}

func (r *run) planWithApproval(ctx context.Context) (*Plan, error) {
	plan, err := r.plan(ctx)
	if err == nil && plan.Action != "" {
		plan.Approval, err = r.change().NeedsApproval(ctx)
	}
	return plan, err
}

// isDeployed reports whether the desired release needs no new revision.
func (r *run) isDeployed(ctx context.Context) (bool, error) {
	latest := r.history.latest()
	if latest.status != helmrelease.StatusDeployed || r.want.made(latest) || r.mismatch {
		return latest.status == helmrelease.StatusDeployed && r.want.made(latest) && latest.digest == r.want.digest && !r.mismatch, nil
	}
	if err := r.noticeCopy(ctx); err != nil || r.mismatch {
		return false, err
	}
	return r.matches(ctx, latest)
}

func (p *Plan) addConflict(conflict *ConflictError) {
	p.Conflicts, p.conflict = append(p.Conflicts, conflict.Error()), cmp.Or(p.conflict, conflict)
}
