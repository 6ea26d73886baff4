package gate

import (
	"fmt"

	"github.com/helmoperator/helm-operator/internal/model"
)

// manualRollback holds every change of a release that a person has rolled back. As with a
// suspension, only `plan` gets this far: the loop does not fetch the chart of such a release.
func manualRollback(change Change) ([]model.GateVerdict, error) {
	if change.Def.RollbackTo == 0 {
		return nil, nil
	}
	return []model.GateVerdict{RolledBack(change.Def)}, nil
}

// RolledBack is the verdict on a release that is at its Def's RollbackTo.
func RolledBack(def *model.Def) model.GateVerdict {
	message := fmt.Sprintf("release %s is rolled back to revision %d, and takes no change of its chart or values until the rollback is cleared", def.Release, def.RollbackTo)
	return model.GateVerdict{
		Reason: model.ReasonManualRollback, Message: message, Event: message,
		Summary: fmt.Sprintf("waits until the rollback to revision %d is cleared", def.RollbackTo),
	}
}
