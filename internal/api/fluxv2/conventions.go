package fluxv2

import "github.com/helmoperator/helm-operator/internal/model"

// conventions are helm-controller's rules, where the loop has others for Flux v1.
var conventions = model.Conventions{
	DependsAcrossNamespaces: true, TrustsSuspended: true, OrphansWithoutAccount: true, OrphanSetting: "spec.suspend: true",
}
