package gate

import "github.com/helmoperator/helm-operator/internal/model"

// approveAnnotation is the annotation from which an adapter takes Def.ApprovedPlan.
const approveAnnotation = "helm.fluxcd.io/approve"

// approval holds a change that nobody has approved, if the Def asks for approval or the
// change is dangerous. The second case is how --protect-data stops a loss of data.
func approval(change Change) ([]model.GateVerdict, error) {
	if change.Def.Approves(change.PlanID) {
		return nil, nil
	}
	var danger string
	if change.Danger != nil {
		found, err := change.Danger()
		if err != nil {
			return nil, err
		}
		danger = found
	}
	if danger == "" && !change.Def.ManualApproval {
		return nil, nil
	}
	waits := "waits for approval"
	if danger != "" {
		waits += ", because " + danger
	}
	return []model.GateVerdict{{
		Reason: model.ReasonAwaitingApproval, ShowsPlan: true,
		Summary: waits, Message: waits + ": set the annotation " + approveAnnotation + " to its id",
	}}, nil
}
