package view

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// The reasons of Flux 2's conditions that the answers depend on and the model does not name.
const (
	reasonProgressing           = fluxmeta.ProgressingReason
	reasonArtifactFailed        = helmv2.ArtifactFailedReason
	reasonValuesError           = "ValuesError"
	reasonMissingRollbackTarget = "MissingRollbackTarget"
)

// pageSize is how many objects one request of a long listing asks for.
const pageSize = 500

// LenientSettings stand in where the operator's are not known. They allow all that a feature gate could.
var LenientSettings = fluxv2.Settings{ExternalArtifact: true}

func fluxV2API() API {
	return API{
		Name: chartsync.APIFluxV2, GroupVersion: helmv2.GroupVersion,
		// Under Flux 2 a request alone leaves the retries as they are.
		SyncAnnotations:   []string{fluxmeta.ReconcileRequestAnnotation, helmv2.ResetRequestAnnotation},
		ApproveAnnotation: fluxv2.ApproveAnnotation, ApprovalSetting: "annotation " + fluxv2.ApprovalAnnotation,
		ForceAnnotation: helmv2.ForceRequestAnnotation, RollbackAnnotation: fluxv2.RollbackToAnnotation,
		waitSetting: "remove spec.upgrade.disableWait from it",
		find: func(ctx context.Context, clients *cluster.Clients, key types.NamespacedName) (*HelmRelease, error) {
			object, err := fluxv2.Find(ctx, clients, key)
			if object == nil {
				return nil, err
			}
			return FromFluxV2(object), nil
		},
		list: listFluxV2,
		watch: func(clients *cluster.Clients, namespace, labels string, report func(*HelmRelease, bool)) watcher {
			watch := cluster.NewWatch("helmreleases", &fluxv2.HelmRelease{}, fluxv2.HelmReleases(clients, namespace), labels, func(*fluxv2.HelmRelease) {})
			return newWatcher(watch, FromFluxV2, report)
		},
		keepCurrent: func(ctx context.Context, clients *cluster.Clients, namespace string, store cluster.Store) {
			cluster.KeepCurrent(ctx, "helmreleases", fluxv2.HelmReleases(clients, namespace), "", &fluxv2.HelmRelease{}, store)
		},
		describe: func(object any) *HelmRelease { return FromFluxV2(object.(*fluxv2.HelmRelease)) },
	}
}

func listFluxV2(ctx context.Context, clients *cluster.Clients, namespace, labels string) (listed []*HelmRelease, _ error) {
	options := metav1.ListOptions{LabelSelector: labels, Limit: pageSize}
	for {
		page, err := fluxv2.HelmReleases(clients, namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			listed = append(listed, FromFluxV2(&page.Items[i]))
		}
		if page.Continue == "" {
			return listed, nil
		}
		options.Continue = page.Continue
	}
}

// FromFluxV2 describes an object from the cluster or from a file. The object must not
// change afterwards.
func FromFluxV2(object *fluxv2.HelmRelease) *HelmRelease {
	def := fluxv2.DefOf(object, LenientSettings)
	hr := &HelmRelease{
		Def: def, State: fluxV2StateOf(def), Created: object.CreationTimestamp.Time, object: object,
		AttemptedRevision: object.Status.LastAttemptedRevision, HandledRequest: object.Status.LastHandledReconcileAt,
		advise: adviseOnFluxV2,
		expect: func(planner *chartsync.Planner) { planner.ExpectFluxV2(object) },
		plan: func(ctx context.Context, planner *chartsync.Planner, from chartsync.Inputs) *chartsync.Forecast {
			return planner.PlanFluxV2(ctx, object, from)
		},
		defUnder: func(config chartsync.Config) *model.Def {
			config.FluxV2.NoCrossNamespaceRefs = config.NoCrossNamespaceRefs
			return fluxv2.DefOf(object, config.FluxV2)
		},
		spec: []any{&object.Spec, fluxv2.FieldAnnotations(object.Annotations)},
	}
	if hr.State.Ready == metav1.ConditionFalse {
		// helm-controller may have written it, and that masks nothing.
		hr.State.Message = inlineSecrets(def).Scrub(hr.State.Message)
	}
	hr.AwaitsInput = hr.State.Reason == model.ReasonDependencyNotReady || hr.State.Reason == model.ReasonSourceNotReady
	describeSource(hr, object)
	return hr
}

// fluxV2StateOf is stateOf for Flux 2, where a pass that finds spec.suspend leaves Ready as it was.
func fluxV2StateOf(def *model.Def) State {
	ready, drifted := def.Reported.Ready, conditionOf(def, conditionDrifted)
	behind := ready == model.Condition{} || !def.IsObserved()
	state := State{ready.Status, ready.Reason, ready.Message}
	switch {
	case def.Deleting && (behind || ready.Status == metav1.ConditionTrue):
		return State{metav1.ConditionUnknown, ReasonDeleting, "the release is being uninstalled"}
	case def.Suspend && !lostClaim(state):
		return State{cmp.Or(ready.Status, metav1.ConditionUnknown), model.ReasonSuspended, cmp.Or(ready.Message, "spec.suspend is set")}
	case (behind && ready.Reason != reasonProgressing) || (ready.Reason == model.ReasonManualRollback && def.RollbackTo == 0):
		return pending
	case state.Succeeded() && drifted.Status == metav1.ConditionTrue:
		return State{ready.Status, ReasonDrifted, drifted.Message}
	}
	return state
}

func describeSource(hr *HelmRelease, object *fluxv2.HelmRelease) {
	add := func(kind, namespace, name string) string {
		key := types.NamespacedName{Namespace: cmp.Or(namespace, object.Namespace), Name: name}
		hr.sourceObjects = append(hr.sourceObjects, sourceObject{kind, key})
		return fmt.Sprintf("%s %s", kind, key)
	}
	switch chart, ref := object.Spec.Chart, object.Spec.ChartRef; {
	case ref != nil:
		hr.chart, hr.source = ref.Name, add(ref.Kind, ref.Namespace, ref.Name)
	case chart != nil:
		from, what := chart.Spec.SourceRef, chart.Spec.Chart
		if from.Kind == "HelmRepository" {
			what += " " + cmp.Or(chart.Spec.Version, "*")
		}
		hr.chart, hr.source = chart.Spec.Chart, what+" in "+add(from.Kind, from.Namespace, from.Name)
		if namespace, name, found := strings.Cut(object.Status.HelmChart, "/"); found {
			add("HelmChart", namespace, name)
		}
	}
}
