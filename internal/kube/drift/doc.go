// Package drift finds where live objects differ from the manifest that was deployed, says who
// changed them, and repairs them.
//
// Only fields that the manifest states can drift, and the API server's dry run has the last
// word on whether two forms differ. What it reports names fields and managers, and never a
// value. An object that has not changed costs no request.
package drift
