// Package v1 holds the HelmRelease API, helm.fluxcd.io/v1.
//
// It accepts every object that Flux v1 did, and the CRD is generated from these types. A
// released field keeps its name and its meaning.
//
// +kubebuilder:object:generate=true
// +groupName=helm.fluxcd.io
package v1
