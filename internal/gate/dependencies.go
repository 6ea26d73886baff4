package gate

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Dependency is a HelmRelease that a change has to wait for.
type Dependency struct {
	Ref model.Ref
	// Why completes "the HelmRelease ...".
	Why string
	// Stage is set in place of Ref if the change waits for a stage as a whole. Why then completes "the HelmReleases ...".
	Stage *model.EarlierStage
	// Until is set if nothing is wrong, and only time has to pass.
	Until time.Time
}

func (d Dependency) verdict() model.GateVerdict {
	subject := "HelmRelease " + d.Ref.String()
	summary := "needs " + subject + " to be ready"
	if d.Stage != nil {
		subject = d.Stage.String()
		summary = "needs " + subject + " to be healthy"
		if d.Stage.Soak > 0 {
			summary += " for " + d.Stage.Soak.String()
		}
	}
	verdict := model.GateVerdict{Reason: model.ReasonDependencyNotReady, Summary: summary, Message: "waiting for " + subject + ", which " + d.Why, Until: d.Until}
	if !d.Until.IsZero() {
		verdict.Reason = model.ReasonSoaking
	}
	return verdict
}

// NotReadyYet is the Why of every step on a dependency's way to Ready. If each step had
// words of its own, each would cost a write of the dependant's status.
const NotReadyYet = "is not ready yet"

// dependencies holds a change until all that it depends on is ready.
func dependencies(change Change) ([]model.GateVerdict, error) {
	if len(change.Def.DependsOn)+len(change.Def.EarlierStages) == 0 || change.UnreadyDependencies == nil {
		return nil, nil
	}
	unready, err := change.UnreadyDependencies()
	if err != nil {
		return nil, err
	}
	var verdicts []model.GateVerdict
	for _, dependency := range unready {
		verdicts = append(verdicts, dependency.verdict())
	}
	return verdicts, nil
}

// WhyNotReady judges a dependency, which is nil if it does not exist, by its status. It
// returns "" for one that is ready. It quotes the reason of a failure but never the
// message, which may be another tenant's.
func WhyNotReady(dependency *model.Def) string {
	switch {
	case dependency == nil:
		return "does not exist"
	case dependency.Deleting:
		return "is being deleted"
	case dependency.RollbackTo != 0:
		return "is rolled back"
	case dependency.Reported.Ready.Status == metav1.ConditionFalse:
		return "is not ready (" + dependency.Reported.Ready.Reason + ")"
	case dependency.Reported.Ready.Status != metav1.ConditionTrue || !dependency.IsObserved():
		return NotReadyYet
	}
	return ""
}

// WhyNotReadyFor is WhyNotReady for a dependency of def's own, which may have a readyExpr for
// it. evaluate is called only then.
func WhyNotReadyFor(def, dependency *model.Def, evaluate func() model.ReadyExprResult) string {
	if dependency == nil || dependency.Deleting {
		return WhyNotReady(dependency)
	}
	expression, has := def.ReadyExprs[dependency.Ref]
	if why := WhyNotReady(dependency); !has || (expression.Additive && why != "") {
		return why
	}
	switch result := evaluate(); {
	case result.Holds:
		return ""
	case result.Problem == "":
		return "does not meet its readyExpr"
	case dependency.Ref.Namespace == def.Ref.Namespace:
		return "has a readyExpr that cannot be evaluated: " + result.Problem
	}
	// The problem could quote the values of another tenant.
	return "has a readyExpr that cannot be evaluated"
}

// NeedingReady returns a Def with only the dependencies that have to be Ready. One whose
// readyExpr alone decides need not be, and nor need its own dependencies. def may be nil.
func NeedingReady(def *model.Def) *model.Def {
	if def == nil || len(def.ReadyExprs) == 0 {
		return def
	}
	pruned := *def
	pruned.DependsOn = slices.DeleteFunc(slices.Clone(def.DependsOn), func(ref model.Ref) bool {
		expression, has := def.ReadyExprs[ref]
		return has && !expression.Additive
	})
	return &pruned
}
