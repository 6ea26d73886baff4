package fluxv2

import (
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Flux's status has no field for the cluster that a release is in, so a condition holds it.
// helm-controller leaves a condition alone that it does not know. These are stored formats.
const (
	clusterCondition = "RemoteCluster"
	clusterReason    = "Installed"
	clusterMessage   = "the release is in cluster "
)

func kubeConfigOf(spec *meta.KubeConfigReference) *model.KubeConfig {
	switch {
	case spec == nil:
		return nil
	case spec.SecretRef == nil:
		// The operator cannot reach that cluster, and must not take its own for it.
		return &model.KubeConfig{}
	}
	return &model.KubeConfig{Secret: spec.SecretRef.Name, Key: spec.SecretRef.Key}
}

// clusterOf returns the id of the cluster that the release is in. It is empty for the
// operator's own, and in a status that helm-controller wrote.
func clusterOf(status *helmv2.HelmReleaseStatus) string {
	if condition := apimeta.FindStatusCondition(status.Conditions, clusterCondition); condition != nil {
		return strings.TrimPrefix(condition.Message, clusterMessage)
	}
	return ""
}

// setCluster takes the release that the status is to name, which is nil if that stays as it is.
func (r *Report) setCluster(installed *model.ReleaseID) {
	if installed == nil {
		return
	}
	if installed.Cluster == "" {
		r.remove(clusterCondition)
	} else {
		r.set(clusterCondition, yes, clusterReason, clusterMessage+installed.Cluster)
	}
}
