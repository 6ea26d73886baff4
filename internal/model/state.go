package model

import "time"

// Action is something that is done to a release. The values are stored on Helm's records.
type Action string

// The actions.
const (
	Install   Action = "install"
	Upgrade   Action = "upgrade"
	Rollback  Action = "rollback"
	Uninstall Action = "uninstall"
	Test      Action = "test"
	// Adopt labels a revision that someone else made and that fits the Def.
	Adopt Action = "adopt"
)

// Result is how something turned out.
type Result int

// The results.
const (
	NotRun Result = iota
	Passed
	Failed
)

// ReleaseState is where a release stands against its Def. It comes from Helm's
// records, so a restart does not change it.
type ReleaseState struct {
	// Revision and Status are those of Helm's latest record, if there is one.
	Revision int
	Status   string
	// Owned is set if the release exists and belongs to the HelmRelease.
	Owned bool

	// Deploy, Tests and Rollback tell of the latest attempt at what is wanted.
	Deploy, Tests, Rollback Result
	// Cause is why Deploy or Tests failed, and RollbackCause why Rollback did.
	Cause, RollbackCause string
	// Conflict is set if the cause is an object that another release has.
	Conflict bool
	// Rollbacks counts those of the present chart, values and spec.
	Rollbacks int
	// Restored is the commit, or the chart's version, that a Def's RollbackTo has brought back, if that is known.
	Restored string

	// UpToDate is set if nothing is left to do. Otherwise Why says what holds the
	// release up, and RetryAt when to sync it again. RetryAt is zero once the
	// operator has given up.
	UpToDate bool
	Why      string
	RetryAt  time.Time
	// PruneAt is when to sync again to retry a refused deletion, if there is one.
	PruneAt time.Time
	// Bound lists the CRDs that the sync found or made the release's own.
	Bound []string

	// Attempts is set for a Def with a Remediation.
	Attempts Attempts
	// ValuesDigest, History and Inventory are set for a Def that KeepsSnapshots. ValuesDigest
	// is that of the wanted values. The other two are nil where the status is to keep what it has.
	ValuesDigest string
	History      []Snapshot
	Inventory    []InventoryEntry
}

// Attempts tells how far the attempts at the wanted change have used up its Remediations.
type Attempts struct {
	// Action is Install or Upgrade, whichever was tried last. It is empty if neither is known to have been.
	Action                           Action
	InstallFailures, UpgradeFailures int
	// Uninstalled is set if the last failure was undone by an uninstall.
	Uninstalled bool
	// NoRollbackTarget is set if it was to be rolled back, and no revision is fit for that.
	NoRollbackTarget bool
}

// Drift is how the live objects differ from the deployed manifest.
type Drift struct {
	// Checked is false while the latest revision is not a deployed one of the HelmRelease's.
	Checked bool
	// Repaired tells of the objects that were put right, and Found of the rest.
	Repaired, Found []string
	// Contested is set if someone keeps undoing a repair, and Failed if one is refused.
	Contested, Failed bool
	// RetryAt is when the next repair is due, if one is.
	RetryAt time.Time
}
