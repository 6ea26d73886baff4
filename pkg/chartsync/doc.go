// Package chartsync is the operator's loop. A ticker and the cluster's watches queue
// HelmReleases, and a pass over each brings its release in step.
//
// Start with reconcile.go, which is one pass from top to bottom. pass.go runs it and
// reports its outcome, and loop.go has the ticker and the workers. planner.go foresees a
// pass for `plan`.
//
// The invariants:
//   - A pass takes a model.Def and leaves a model.Outcome. Only wiring.go and compat.go
//     know which API those come from and go to.
//   - A HelmRelease has one pass at a time, and a panic fails that HelmRelease only.
//   - A pass acts in one cluster, and never on what the status says of another.
//   - A pass claims before it writes, and confirms its claims before each action.
//   - A pass subscribes to an input before it reads it, so no change goes unnoticed.
//   - If nothing has changed, a pass makes no request to the API server.
package chartsync
