package gate

import "github.com/helmoperator/helm-operator/internal/model"

// suspension holds every change of a suspended HelmRelease. Only `plan` gets this far
// with one: the loop does not even fetch its chart.
func suspension(change Change) ([]model.GateVerdict, error) {
	if !change.Def.Suspend {
		return nil, nil
	}
	const waits = "waits until it is resumed"
	return []model.GateVerdict{{Reason: model.ReasonSuspended, Summary: waits, Message: waits}}, nil
}
