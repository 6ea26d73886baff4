// Package cli is the commands for people: plan, lint, get, why, history, sync, suspend,
// resume, approve, rollback, rollout, preflight and ui. It has their flags, their printing and
// their exit codes. What they show comes from package view.
//
// Scripts depend on the exit codes and on the JSON and YAML output, so those do not change.
// Text from a chart, a file or a server is stripped of control characters and of the
// credentials in URLs before it reaches a terminal. A command changes nothing but
// the annotations, spec.suspend or spec.rollbackTo of a HelmRelease,
// and leaves the rest to the operator.
package cli
