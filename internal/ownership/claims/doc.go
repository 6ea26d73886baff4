// Package claims gives each release name and each chart source to one HelmRelease at a
// time. A claim is a Lease whose name is a hash of what it claims, so the API server's
// rule that names are unique decides every race.
//
// rules.go decides whether a holder's claim stands in another's way. The loop
// (attempt.go), `plan` and the admission webhook (forecast.go) all decide by it.
// manager.go reads and writes the Leases, and shards.go moves them between shards.
//
// The invariants:
//   - A cache may refuse a claim, but only a write to the API server grants one.
//   - A holder writes its generation to the Lease before it acts on that generation. A
//     takeover that was decided on an older spec then fails with a conflict.
//   - A claim is given up only after the status that no longer needs it is stored.
//   - What Helm's records say of an installed release outranks the Leases, which can be lost.
//   - The claims of all clusters are Leases in the operator's own.
//   - A Lease that names no API is held by a HelmRelease of Flux v1.
package claims
