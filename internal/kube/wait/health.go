package wait

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/base/expression"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// HealthChecks are the compiled spec.healthCheckExprs. A key with no kind is for a whole group.
type HealthChecks map[schema.GroupKind]healthCheck

// healthCheck holds the expressions for one kind. The first that holds decides.
type healthCheck []healthRule

type healthRule struct {
	// name is that of the expression's field in the spec.
	name      string
	condition *expression.Expression
	verdict   Readiness
}

// CompileHealthChecks fails on the first check that cannot be used.
func CompileHealthChecks(specs []model.HealthCheck) (HealthChecks, error) {
	checks := HealthChecks{}
	for i, spec := range specs {
		kind := schema.FromAPIVersionAndKind(spec.APIVersion, spec.Kind).GroupKind()
		if checks[kind] != nil {
			return nil, fmt.Errorf("spec.healthCheckExprs[%d] is for the same group and kind as an earlier entry: remove one", i)
		}
		for _, each := range []struct {
			name, text string
			verdict    Readiness
		}{
			{"inProgress", spec.InProgress, Readiness{Reason: "its health check's inProgress is true"}},
			{"failed", spec.Failed, Readiness{Failed: true, Reason: "its health check's failed is true"}},
			{"current", spec.Current, Readiness{Ready: true}},
		} {
			if each.text == "" && !each.verdict.Ready {
				continue
			}
			condition, err := expression.Compile(each.text)
			if err != nil {
				return nil, fmt.Errorf("spec.healthCheckExprs[%d].%s: %w", i, each.name, err)
			}
			checks[kind] = append(checks[kind], healthRule{each.name, condition, each.verdict})
		}
	}
	return checks, nil
}

// Cover reports whether there is a check for the object.
func (h HealthChecks) Cover(o *manifest.Object) bool { return h.find(o.ID().Kind) != nil }

func (h HealthChecks) find(kind schema.GroupKind) healthCheck {
	if check := h[kind]; check != nil {
		return check
	}
	return h[schema.GroupKind{Group: kind.Group}]
}

// judge has the object's top-level fields as variables. An expression that cannot be evaluated
// mostly reads a status that is yet to be written, so the wait goes on.
func (c healthCheck) judge(ctx context.Context, live *unstructured.Unstructured) Readiness {
	observed, isStated := manifest.Field(live.Object, "status", "observedGeneration").(int64)
	if generation := live.GetGeneration(); isStated && generation != 0 && observed != generation {
		return Readiness{Reason: fmt.Sprintf("its status is about generation %d, and it is at %d", observed, generation)}
	}
	for _, rule := range c {
		holds, err := rule.condition.Holds(ctx, live.Object)
		if err != nil {
			return Readiness{Reason: fmt.Sprintf("its health check's %s cannot be evaluated: %v", rule.name, err)}
		}
		if holds {
			return rule.verdict
		}
	}
	return Readiness{Reason: "its health check's current is false"}
}
