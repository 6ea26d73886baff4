package status

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// Point records which release is installed. The zero name means none.
func (r *Report) Point(installed types.NamespacedName) {
	r.ReleaseNamespace, r.ReleaseName = installed.Namespace, installed.Name
	if installed.Name == "" {
		r.ReleaseStatus = ""
	}
}

// Observe goes through the phases that led to a release's state. The text
// depends on that state alone, so an idle pass finds nothing to write.
func (r *Report) Observe(state release.State) {
	if wanted := r.hr.WantedRelease(); state.Owned {
		r.Point(wanted)
	} else if state.Revision == 0 && state.Cause != "" {
		// Only after a clean-up: records that just vanish leave their objects behind.
		r.Point(types.NamespacedName{})
	}
	r.ReleaseStatus, r.RollbackCount = state.Status, int64(state.Rollbacks)

	switch state.Deploy {
	case release.Passed:
		r.Enter(v1.PhaseDeployed, "the chart was deployed")
	case release.Failed:
		r.Enter(v1.PhaseDeployFailed, state.Cause)
	}
	switch state.Tests {
	case release.Passed:
		r.Enter(v1.PhaseTested, "the chart's tests passed")
	case release.Failed:
		r.Enter(v1.PhaseTestFailed, state.Cause)
	default:
		r.Remove(v1.ConditionTested)
	}
	switch state.Rollback {
	case release.Passed:
		r.Enter(v1.PhaseRolledBack, "the last good revision was restored")
	case release.Failed:
		r.Enter(v1.PhaseRollbackFailed, state.RollbackCause)
	}
}

// Starting reports that an action begins. commit is the chart's revision.
func (r *Report) Starting(action release.Action, before release.State, commit string) {
	wanted := r.hr.WantedRelease()
	r.Observe(before)
	// This is written before anything is installed, so that no crash can leave
	// a release that the status does not point at.
	r.Point(wanted)
	phase, message := v1.PhaseTesting, fmt.Sprintf("testing release %s", wanted)
	switch action {
	case release.Install:
		phase, message = v1.PhaseInstalling, fmt.Sprintf("installing release %s", wanted)
		r.ReleaseStatus = "pending-install"
	case release.Upgrade:
		phase, message = v1.PhaseUpgrading, fmt.Sprintf("upgrading release %s", wanted)
		r.ReleaseStatus = "pending-upgrade"
	case release.Rollback:
		phase, message = v1.PhaseRollingBack, fmt.Sprintf("rolling back release %s: %s", wanted, before.Cause)
		r.ReleaseStatus = "pending-rollback"
	}
	r.LastAttemptedRevision = commit
	r.Enter(phase, message)
	r.Progressing(string(phase), message)
}

// Conclude reports the state in which a pass leaves a release.
func (r *Report) Conclude(state release.State, commit string) {
	// A commit that leaves the chart as it is must cause no write.
	ready := r.Condition(v1.ConditionReady)
	settled := ready != nil && ready.Reason == string(v1.PhaseSucceeded) && r.hr.Status.ObservedGeneration == r.hr.Generation
	r.Observe(state)
	r.Renaming = ""

	wanted := r.hr.WantedRelease()
	switch {
	case state.UpToDate:
		if !settled {
			r.Revision, r.LastAttemptedRevision = commit, commit
		}
		message := fmt.Sprintf("release %s is deployed at revision %d", wanted, state.Revision)
		r.Enter(v1.PhaseSucceeded, message)
		r.Ready(message)
	case state.Cause == "":
		r.Progressing(v1.ReasonReleaseBusy, fmt.Sprintf("release %s is %s: %s; waiting up to spec.timeout", wanted, state.Status, state.Why))
	default:
		r.concludeFailure(state)
	}
}

func (r *Report) concludeFailure(state release.State) {
	reason, next := string(r.Phase), "will retry"
	if state.Conflict {
		reason = v1.ReasonResourceConflict
	}
	if state.RetryAt.IsZero() {
		next = state.Why + ": change the chart or the spec, or set the annotation " + v1.RequestedAtAnnotation
	}
	switch {
	case state.Rollback == release.Passed:
		next = "rolled back; " + next
	case state.Rollback == release.Failed:
		next = "the rollback failed too: " + state.RollbackCause + "; " + next
	case !state.Owned:
		next = "uninstalled; " + next
	}
	if message := state.Cause + " (" + next + ")"; state.RetryAt.IsZero() {
		r.Stalled(reason, message)
	} else {
		r.Retrying(reason, message)
	}
}

// SourceDown reports an outage that the release does not suffer from, and so leaves
// the phase and Ready alone. The first cause stands for as long as the outage
// lasts: its wording varies from try to try, and each change would be a write.
func (r *Report) SourceDown(cause string) {
	const prefix = "the source is unavailable, and its last good chart stays in use: "
	message := prefix + cause
	if before := r.hr.Status.Condition(v1.ConditionChartFetched); before != nil && strings.HasPrefix(before.Message, prefix) {
		message = before.Message
	} else {
		r.Event(corev1.EventTypeWarning, EventSourceDown, message)
	}
	r.set(v1.ConditionChartFetched, no, string(v1.PhaseChartFetchFailed), message)
}
