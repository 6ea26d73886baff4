// Package e2e tests the operator's binary against a real control plane.
package e2e
