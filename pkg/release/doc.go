// Package release brings a Helm release to what its Def asks for.
//
// A sync observes Helm's records, decides from them alone what is due (decide.go), and
// does it. An install, upgrade, rollback, test or uninstall is a list of named steps
// (steps.go). A plan runs the same list against a dry run (dryrun.go).
//
// These hold throughout:
//   - Calls for one release do not overlap. The caller sees to that.
//   - Nothing is lost with the process: the state of a release is in its records.
//   - An object is deleted in one place only (deleter.deleteIf), after a read has shown it
//     to be the release's own, and with its UID as a precondition.
//   - A failure that says nothing about the chart, such as an outage, uses up no retry.
package release
