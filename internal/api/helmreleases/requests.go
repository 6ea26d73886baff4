package helmreleases

import (
	"strings"

	"github.com/helmoperator/helm-operator/internal/model"
)

// The annotations that mean the same under all APIs.
const (
	// IgnoreWindowsAnnotation, given the same new value as the request for a sync, lets the
	// change that this sync finds pass a closed window.
	IgnoreWindowsAnnotation = "helm.fluxcd.io/ignoreWindowsAt"
	// ApprovedByAnnotation has the id of a plan, a space, and the name of who approved it. With
	// the id in it, a name cannot pass on to a later approval that came without one.
	ApprovedByAnnotation = "helm.fluxcd.io/approved-by"
)

// longestApprover bounds what is copied to each of Helm's records.
const longestApprover = 256

// SetRequests completes a Def that has its RequestedAt and ApprovedPlan. handled is the last
// request for a sync that the status answers.
func SetRequests(def *model.Def, annotations map[string]string, handled string) {
	if asked := annotations[IgnoreWindowsAnnotation]; asked == def.RequestedAt && asked != handled {
		def.IgnoreWindowsAt = asked
	}
	planID, approver, _ := strings.Cut(annotations[ApprovedByAnnotation], " ")
	if def.Approves(planID) && len(approver) <= longestApprover {
		def.ApprovedBy = approver
	}
}
