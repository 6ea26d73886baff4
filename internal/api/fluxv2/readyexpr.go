package fluxv2

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"

	"github.com/helmoperator/helm-operator/internal/base/expression"
	"github.com/helmoperator/helm-operator/internal/model"
)

// compiledReadyExprs is there because each write to a HelmRelease has its expressions checked again.
var compiledReadyExprs = lru.New(256)

func compileReadyExpr(text string) (*expression.Expression, error) {
	if known, ok := compiledReadyExprs.Get(text); ok {
		return known.(*expression.Expression), nil
	}
	compiled, err := expression.Compile(text, "dep", "self")
	if err == nil {
		compiledReadyExprs.Add(text, compiled)
	}
	return compiled, err
}

// checkReadyExprs fails for the first readyExpr that does not compile.
func checkReadyExprs(hr *HelmRelease) error {
	for i, dependency := range hr.Spec.DependsOn {
		if dependency.ReadyExpr == "" {
			continue
		}
		if _, err := compileReadyExpr(dependency.ReadyExpr); err != nil {
			return reasonError{model.ReasonInvalidCELExpression, fmt.Errorf("spec.dependsOn[%d].readyExpr: %w", i, err)}
		}
	}
	return nil
}

// CheckReadyExpr evaluates the expression that self has for a dependency. The error is that of a
// request: an expression that cannot be evaluated is a result.
func (a *Adapter) CheckReadyExpr(ctx context.Context, self *model.Def, dependency model.Ref) (model.ReadyExprResult, error) {
	variables := map[string]any{}
	for name, ref := range map[string]model.Ref{"self": self.Ref, "dep": dependency} {
		hr, err := a.whole(ctx, ref)
		if hr == nil {
			return model.ReadyExprResult{}, err
		}
		// A typed client drops these two.
		object := hr.HelmRelease
		object.APIVersion, object.Kind = kind.GroupVersion.String(), "HelmRelease"
		variables[name], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&object)
		if err != nil {
			return model.ReadyExprResult{}, fmt.Errorf("reading HelmRelease %s: %w", ref, err)
		}
	}
	return evaluateReadyExpr(ctx, self.ReadyExprs[dependency].Expression, variables), nil
}

func evaluateReadyExpr(ctx context.Context, text string, variables map[string]any) (result model.ReadyExprResult) {
	compiled, err := compileReadyExpr(text)
	if err == nil {
		result.Holds, err = compiled.Holds(ctx, variables)
	}
	if err != nil {
		result.Problem = err.Error()
	}
	return result
}

// whole returns a HelmRelease with its values, which the watch lacks for one of another shard.
func (a *Adapter) whole(ctx context.Context, ref model.Ref) (*HelmRelease, error) {
	if hr := a.Object(ref); hr != nil && a.options.Shard.Matches(labels.Set(hr.Labels)) {
		return hr, nil
	}
	return Find(ctx, a.Clients, ref.Key())
}
