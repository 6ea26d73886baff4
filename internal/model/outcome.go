package model

// Outcome is what one pass over a HelmRelease found and did. An API's adapter turns it
// into a status and Events. Its texts hold no secret.
type Outcome struct {
	// Suspended is set if the pass left the release alone because the Def says so.
	Suspended bool
	// Chart is nil if the pass did not get a chart, and did not go on without one.
	Chart *FetchedChart
	// Release is nil if the pass did not get as far as Helm's records.
	Release *ReleaseState
	// Hold is the verdict of the gate that stopped the pass, if one did.
	Hold GateVerdict
	// Plan is the change that a gate held.
	Plan *HeldPlan
	// Failure is set if an error ended the pass. A failed install, upgrade or test
	// that Helm's records tell of is part of Release instead.
	Failure *Failure

	// Installed is the release that the status is to name, which is zero for none. It
	// is nil if the pass learned nothing about that.
	Installed *ReleaseID
	// BegunMove is the plan id of a move that has begun to uninstall the old release.
	// Between the two releases Helm has no record that could tell a restarted operator
	// that the move has passed the gates.
	BegunMove string
	// BoundCRDs names the CRDs that the release owns.
	BoundCRDs []string

	// Drift is zero if drift was not looked for. DriftError is why that failed.
	Drift      Drift
	DriftError string
	// Health is zero if it is not followed.
	Health Health
}

// NewOutcome returns the Outcome of a pass that has done nothing yet.
func NewOutcome(def *Def) *Outcome {
	return &Outcome{BegunMove: def.Reported.BegunMove, BoundCRDs: def.BoundCRDs}
}

// SetInstalled notes which release is installed. The zero ReleaseID means none.
func (o *Outcome) SetInstalled(release ReleaseID) { o.Installed = &release }

// InstalledRelease returns the release that the status will name, given the pass's Def.
func (o *Outcome) InstalledRelease(def *Def) ReleaseID {
	if o.Installed != nil {
		return *o.Installed
	}
	return def.Installed
}

// SetRelease notes the state of the wanted release, and whether that is installed.
func (o *Outcome) SetRelease(wanted ReleaseID, state ReleaseState) {
	o.Release = &state
	switch {
	case state.Owned:
		o.SetInstalled(wanted)
	case state.Revision == 0 && state.Cause != "":
		// The operator has uninstalled a failed install. Records that vanish in any
		// other way leave their objects behind, so the status goes on naming the release.
		o.SetInstalled(ReleaseID{})
	}
}

// FetchedChart tells of the chart that a pass worked with.
type FetchedChart struct {
	// URL is the repository, without credentials, and Ref what was asked for in it.
	URL, Ref string
	// Revision is the commit, or the chart's version.
	Revision string
	// Name, Version and AppVersion are those of the chart's metadata.
	Name, Version, AppVersion string
	// OCIDigest is that of the artifact, for a source whose digest is tracked.
	OCIDigest string
	// Outage is set if the source is down, and its last good chart stays in use.
	Outage string
}

// Stage says which part of a pass failed.
type Stage string

// The stages. Any other part of a pass has the empty one.
const (
	StageFetchChart Stage = "fetch chart"
	StageValues     Stage = "values"
	StageDeploy     Stage = "deploy"
	StageRollback   Stage = "rollback"
)

// Failure is why a pass ended early.
type Failure struct {
	Stage Stage
	// Reason is one of the Reason constants, or empty if the stage says all there is to say.
	Reason  string
	Message string
	// Stalled is set if trying again is no use until something else changes.
	Stalled bool
	// Awaited is set if nothing has gone wrong, and another controller has only yet to do its part.
	Awaited bool
}

// Event is something that a pass tells of at once, and that no status keeps.
type Event struct {
	Warning         bool
	Reason, Message string
}

// The reasons of the Events that the loop sends.
const (
	EventSynced   = "ReleaseSynced"
	EventOrphaned = "ReleaseOrphaned"
	EventValues   = "ValuesWarning"
	// EventWindowIgnored says that a change has begun outside its windows, on request.
	EventWindowIgnored = "WindowIgnored"
	// EventUnhealthy says that the condition Healthy has turned false.
	EventUnhealthy = ReasonUnhealthy
)
