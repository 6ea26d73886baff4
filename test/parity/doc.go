// Package parity runs generated sequences of installs, upgrades, rollbacks and
// uninstalls through the operator and through the Helm CLI, in twin namespaces,
// and compares what the two leave behind. docs/parity.md describes the method,
// and lists the differences that are deliberate. Versions gives other tests the same charts.
package parity
