// Package crds records which release owns each CRD, and secures a chart's CRDs for its
// release before any of them is written.
//
// The Table is one annotation on one Lease, so that a group resource can be reserved before its
// CRD exists, and a release's CRDs are reserved all together or not at all. Once a CRD exists,
// its own annotations outrank the Table, which can be rebuilt from them. Nothing here deletes a CRD.
package crds
