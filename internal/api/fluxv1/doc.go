// Package fluxv1 adapts the HelmReleases of helm.fluxcd.io/v1 to the operator's model.
package fluxv1
