//go:build linux

package chaos

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/view"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

const maxHistory = 3

var (
	fluxV1Releases = v1.SchemeGroupVersion.WithResource("helmreleases")
	fluxV2Releases = helmv2.GroupVersion.WithResource("helmreleases")
	helmCharts     = schema.GroupVersionResource{Group: "source.toolkit.fluxcd.io", Version: "v1", Resource: "helmcharts"}
	deployments    = appsv1.SchemeGroupVersion.WithResource("deployments")
)

// tree is a JSON object.
type tree = map[string]any

type gate int

const (
	noGate gate = iota
	approval
	closedWindow
)

// release is the model of one Helm release. HelmReleases come and go under it.
type release struct {
	// name is also that of its namespace.
	name     string
	site     *site
	isRemote bool
	// style decides which lifecycle features the spec turns on.
	style int

	helmRelease, shard, greeting string
	fluxV2, broken, isDeleted    bool
	repo                         *repository
	gate                         gate
	// mayRemain has the objects that Helm too leaves behind: hooks, kept objects, and the claims of a failed attempt.
	mayRemain sets.Set[objectKey]
}

func (rel *release) resource() schema.GroupVersionResource {
	if rel.fluxV2 {
		return fluxV2Releases
	}
	return fluxV1Releases
}

func (rel *release) hasTests() bool { return rel.style > 2 }

// object is the HelmRelease. As a merge patch, it also takes away a gate that is lifted.
func (rel *release) object() tree {
	replicas := 1
	if rel.broken {
		replicas = -1
	}
	metadata := tree{"name": rel.helmRelease, "labels": tree{"shard": rel.shard}}
	spec := tree{
		"releaseName": rel.name, "targetNamespace": rel.name, "maxHistory": maxHistory, "test": tree{"enable": rel.hasTests()},
		"values": tree{"global": tree{"greeting": rel.greeting}, "replicas": replicas},
	}
	if rel.isRemote {
		spec["kubeConfig"] = tree{"secretRef": tree{"name": kubeConfigSecret}}
	}
	if rel.fluxV2 {
		rel.completeFluxV2(metadata, spec)
	} else {
		rel.completeFluxV1(spec)
	}
	return tree{"apiVersion": rel.resource().GroupVersion().String(), "kind": "HelmRelease", "metadata": metadata, "spec": spec}
}

// leapMinute is the schedule of a window that is as good as never open.
const leapMinute = "0 0 29 2 *"

func (rel *release) completeFluxV1(spec tree) {
	spec["chart"], spec["wait"], spec["rollback"] = tree{"git": rel.repo.URL}, rel.style > 0, tree{"enable": rel.style > 1}
	spec["approval"], spec["windows"] = "Automatic", []any{}
	switch rel.gate {
	case approval:
		spec["approval"] = "Manual"
	case closedWindow:
		spec["windows"] = []any{tree{"schedule": leapMinute, "duration": "1m"}}
	}
}

// completeFluxV2 has each style try again without end, since by default Flux 2 stalls at the first attempt that a fault fails.
func (rel *release) completeFluxV2(metadata, spec tree) {
	deploy := tree{"disableWait": rel.style == 0, "strategy": tree{"name": "RetryOnFailure", "retryInterval": "3s"}}
	if rel.style > 1 {
		deploy = tree{"remediation": tree{"retries": -1}}
	}
	spec["interval"], spec["storageNamespace"], spec["install"], spec["upgrade"] = "1h", rel.name, deploy, deploy
	spec["chart"] = tree{"spec": tree{"chart": "generated", "sourceRef": tree{"kind": "HelmRepository", "name": rel.repo.name}}}
	annotations := tree{fluxv2.ApprovalAnnotation: "Automatic", fluxv2.WindowsAnnotation: "[]"}
	switch rel.gate {
	case approval:
		annotations[fluxv2.ApprovalAnnotation] = "Manual"
	case closedWindow:
		annotations[fluxv2.WindowsAnnotation] = fmt.Sprintf("[{schedule: %q, duration: 1m}]", leapMinute)
	}
	metadata["annotations"] = annotations
}

// read returns the HelmRelease as the commands see it.
func (r *run) read(rel *release) (*view.HelmRelease, error) {
	if rel.fluxV2 {
		hr, err := r.local.FluxReleases(home).Get(r.ctx, rel.helmRelease, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return view.FromFluxV2(hr), nil
	}
	hr, err := r.local.HelmReleases(home).Get(r.ctx, rel.helmRelease, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return view.FromFluxV1(hr), nil
}
