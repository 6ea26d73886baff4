package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
)

// deletionGrace is how far apart two deletions may be and still count as one, such as
// those of one `kubectl delete -f`.
const deletionGrace = 5 * time.Second

// Deletion is a deleted HelmRelease whose release is to be uninstalled.
type Deletion struct {
	Def *model.Def
	// Dependants are the HelmReleases that depend on it directly.
	Dependants []*model.Def
	Lookup     Lookup
	// SeenAt is when the operator first saw the deletion.
	SeenAt, Now time.Time
}

// Uninstall holds an uninstall until the dependants that are being deleted too have been
// uninstalled. Any other dependant holds it only for a moment, in which its own deletion
// may still arrive.
func Uninstall(deletion Deletion) model.GateVerdict {
	// In a cycle no release could go last, so a dependant that is also a dependency does not count.
	dependencies, _ := WalkDependencies(deletion.Def, deletion.Lookup)
	graceEnds := deletion.SeenAt.Add(deletionGrace)
	for _, dependant := range deletion.Dependants {
		inCycle := dependant.Ref == deletion.Def.Ref || slices.Contains(dependencies, dependant.Ref)
		if inCycle || dependant.Installed.IsZero() || !dependant.HasFinalizer {
			continue
		}
		verdict := model.GateVerdict{
			Reason:  model.ReasonAwaitingDependants,
			Message: fmt.Sprintf("waiting for HelmRelease %s, which depends on this one, to be uninstalled first", dependant.Ref),
		}
		if dependant.Deleting {
			return verdict
		}
		if deletion.Now.Before(graceEnds) {
			verdict.Until = graceEnds
			return verdict
		}
	}
	return model.GateVerdict{}
}
