package view

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// The conditions, and the reasons of Ready, that the answers depend on and the model does not name.
const (
	conditionReleased     = string(v1.ConditionReleased)
	conditionChartFetched = string(v1.ConditionChartFetched)
	conditionDrifted      = string(v1.ConditionDrifted)
	conditionStalled      = string(v1.ConditionStalled)

	reasonUninstalling = v1.ReasonUninstalling
	reasonReleaseBusy  = v1.ReasonReleaseBusy
)

// underWay holds the reasons of Ready during an action.
var underWay = []string{string(v1.PhaseInstalling), string(v1.PhaseUpgrading), string(v1.PhaseRollingBack), string(v1.PhaseTesting)}

func fluxV1API() API {
	return API{
		Name: chartsync.APIFluxV1, GroupVersion: v1.SchemeGroupVersion,
		ApproveAnnotation: v1.ApproveAnnotation, SyncAnnotations: []string{v1.RequestedAtAnnotation}, ForceAnnotation: v1.ForceAtAnnotation,
		ApprovalSetting: "spec.approval", waitSetting: "set spec.wait to true on it",
		find: func(ctx context.Context, clients *cluster.Clients, key types.NamespacedName) (*HelmRelease, error) {
			object, err := fluxv1.Find(ctx, clients, key)
			if object == nil {
				return nil, err
			}
			return FromFluxV1(object), nil
		},
		list: listFluxV1,
		watch: func(clients *cluster.Clients, namespace, labels string, report func(*HelmRelease, bool)) watcher {
			watch := cluster.NewWatch("helmreleases", &v1.HelmRelease{}, fluxv1.HelmReleases(clients, namespace), labels, func(*v1.HelmRelease) {})
			return newWatcher(watch, FromFluxV1, report)
		},
		keepCurrent: func(ctx context.Context, clients *cluster.Clients, namespace string, store cluster.Store) {
			cluster.KeepCurrent(ctx, "helmreleases", fluxv1.HelmReleases(clients, namespace), "", &v1.HelmRelease{}, store)
		},
		describe: func(object any) *HelmRelease { return FromFluxV1(object.(*v1.HelmRelease)) },
	}
}

func listFluxV1(ctx context.Context, clients *cluster.Clients, namespace, labels string) (listed []*HelmRelease, _ error) {
	list, err := fluxv1.HelmReleases(clients, namespace).List(ctx, metav1.ListOptions{LabelSelector: labels})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		listed = append(listed, FromFluxV1(&list.Items[i]))
	}
	return listed, nil
}

// FromFluxV1 describes an object from the cluster or from a file. The object must not
// change afterwards.
func FromFluxV1(object *v1.HelmRelease) *HelmRelease {
	def := fluxv1.DefOf(object)
	hr := &HelmRelease{
		Def: def, State: stateOf(def), Created: object.CreationTimestamp.Time, object: object,
		AttemptedRevision: object.Status.LastAttemptedRevision, HandledRequest: object.Status.LastHandledReconcileAt,
		advise: advise,
		expect: func(planner *chartsync.Planner) { planner.Expect(object) },
		plan: func(ctx context.Context, planner *chartsync.Planner, from chartsync.Inputs) *chartsync.Forecast {
			return planner.PlanFrom(ctx, object, from)
		},
		defUnder: func(chartsync.Config) *model.Def { return def },
		spec:     &object.Spec,
	}
	if git := def.Chart.Git; git != nil {
		hr.chart, hr.source = git.Path, fmt.Sprintf("%s in %s at %s", cmp.Or(git.Path, "."), git.URL, cmp.Or(git.Semver, git.Ref, "its default branch"))
	} else if chart := def.Chart.Packaged; chart != nil {
		hr.chart, hr.source = chart.Name, fmt.Sprintf("%s %s in %s", chart.Name, cmp.Or(chart.Version, "(newest)"), chart.Repository)
	}
	return hr
}
