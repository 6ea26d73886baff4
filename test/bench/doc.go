// Command bench measures the operator on a real control plane, against a plain
// client and the Helm CLI. docs/performance.md describes each scenario.
package main
