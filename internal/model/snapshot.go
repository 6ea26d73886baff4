package model

import "time"

// Snapshot is what a status says of one of Helm's records.
type Snapshot struct {
	// Digest covers the record's content, and ValuesDigest its values alone. Digest is empty
	// if the snapshot is of a format that is too old to be checked.
	Digest, ValuesDigest string
	// Namespace is the default namespace of the release's objects.
	Name, Namespace string
	Version         int
	Status          string
	// Action made the revision. It is empty if that is not known.
	Action                              Action
	ChartName, ChartVersion, AppVersion string
	// OCIDigest is that of the artifact which the chart came from, if any. Digest covers it.
	OCIDigest                            string
	FirstDeployed, LastDeployed, Deleted time.Time
	// Tests is nil for a revision that has not been tested, and empty if it has no tests.
	Tests map[string]TestRun
}

// HasFailedTest reports whether one of the revision's tests has failed.
func (s Snapshot) HasFailedTest() bool {
	for _, run := range s.Tests {
		if run.Phase == "Failed" {
			return true
		}
	}
	return false
}

// HasPassedTests reports whether the revision was tested, and each of its tests succeeded.
func (s Snapshot) HasPassedTests() bool {
	for _, run := range s.Tests {
		if run.Phase != "Succeeded" {
			return false
		}
	}
	return s.Tests != nil
}

// TestRun is the last run of one test hook.
type TestRun struct {
	Started, Completed time.Time
	Phase              string
}

// InventoryEntry names one object of a release.
type InventoryEntry struct {
	Group, Version, Kind string
	Namespace, Name      string
}

// Attempt is what a status says of the last change that was tried.
type Attempt struct {
	Generation                 int64
	ChartVersion, ValuesDigest string
	// Action is Install or Upgrade.
	Action                           Action
	InstallFailures, UpgradeFailures int
	// Cause is why it last failed, if it did. FailedItsTests is set if the action itself succeeded.
	Cause          string
	FailedItsTests bool
	// PostRenderingChanged is set if the spec's post-renderers or common metadata are not
	// those of the last revision.
	PostRenderingChanged bool
}
