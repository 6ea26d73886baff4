package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"k8s.io/client-go/tools/cache"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

type apiObject = v1.HelmRelease

var apiKind = v1.SchemeGroupVersion.WithKind("HelmRelease")

// ReasonAwaitingApproval is the State's reason while a plan waits for a person.
const ReasonAwaitingApproval = v1.ReasonAwaitingApproval

// The other reasons of Ready that the answers depend on.
const (
	reasonSucceeded              = string(v1.PhaseSucceeded)
	reasonSuspended              = v1.ReasonSuspended
	reasonOutsideWindow          = v1.ReasonOutsideWindow
	reasonUninstalling           = v1.ReasonUninstalling
	reasonDependencyCycle        = v1.ReasonDependencyCycle
	reasonAwaitingDependants     = v1.ReasonAwaitingDependants
	reasonResourceConflict       = v1.ReasonResourceConflict
	reasonAccessDenied           = v1.ReasonAccessDenied
	reasonInvalidSpec            = v1.ReasonInvalidSpec
	reasonHelmVersionUnsupported = v1.ReasonHelmVersionUnsupported
	reasonReleaseBusy            = v1.ReasonReleaseBusy
	reasonUninstallFailed        = v1.ReasonUninstallFailed
	reasonReleaseClaimConflict   = v1.ReasonReleaseClaimConflict
	reasonChartClaimConflict     = v1.ReasonChartClaimConflict
)

// underWay holds the reasons of Ready during an action.
var underWay = []string{string(v1.PhaseInstalling), string(v1.PhaseUpgrading), string(v1.PhaseRollingBack), string(v1.PhaseTesting)}

// Find reads one HelmRelease. It returns nil if there is none.
func Find(ctx context.Context, clients *cluster.Clients, key types.NamespacedName) (*HelmRelease, error) {
	object, err := fluxv1.Find(ctx, clients, key)
	if object == nil {
		return nil, err
	}
	return FromFluxV1(object), nil
}

// List reads the HelmReleases that match a label selector. The empty namespace is all of them.
func List(ctx context.Context, clients *cluster.Clients, namespace, labels string) ([]*HelmRelease, error) {
	list, err := fluxv1.HelmReleases(clients, namespace).List(ctx, metav1.ListOptions{LabelSelector: labels})
	if apierrors.IsNotFound(err) {
		return nil, errors.New("the cluster has no HelmRelease CRD: install the operator first")
	} else if err != nil {
		return nil, err
	}
	var listed []*HelmRelease
	for i := range list.Items {
		listed = append(listed, FromFluxV1(&list.Items[i]))
	}
	return listed, nil
}

// Watch calls see with each HelmRelease as it is, and then with each change, until see
// is done or ctx ends. It carries on after a restart of the API server.
//
// known holds HelmReleases that the caller has read before. One that went before the
// watch began has no event, so Watch reports it as deleted, in its known state.
func Watch(ctx context.Context, clients *cluster.Clients, namespace, labels string, known []*HelmRelease, see func(hr *HelmRelease, deleted bool) (done bool)) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	var (
		mu   sync.Mutex
		done bool
	)
	report := func(hr *HelmRelease, deleted bool) {
		mu.Lock()
		defer mu.Unlock()
		done = done || see(hr, deleted)
		if done {
			stop()
		}
	}
	helmReleases := cluster.NewWatch("helmreleases", &v1.HelmRelease{}, fluxv1.HelmReleases(clients, namespace), labels, func(*v1.HelmRelease) {})
	helmReleases.OnChange(func(before, after *v1.HelmRelease) { report(FromFluxV1(cmp.Or(after, before)), after == nil) })
	var running sync.WaitGroup
	running.Go(func() { helmReleases.Run(watching) })
	if cache.WaitForCacheSync(watching.Done(), helmReleases.Running) {
		for _, hr := range known {
			if listed := helmReleases.Get(hr.Ref.Namespace, hr.Ref.Name); listed == nil || listed.UID != hr.UID {
				report(hr, true)
			}
		}
	}
	running.Wait()
	if done {
		return nil
	}
	return ctx.Err()
}

// FromFluxV1 describes an object from the cluster or from a file. The object must not
// change afterwards.
func FromFluxV1(object *v1.HelmRelease) *HelmRelease {
	spec, status := &object.Spec, &object.Status
	hr := &HelmRelease{
		Def: fluxv1.DefOf(object), Created: object.CreationTimestamp.Time, State: stateOf(object), Source: sourceOf(spec.Chart),
		Revision: status.Revision, AttemptedRevision: status.LastAttemptedRevision, HandledRequest: status.LastHandledReconcileAt,
		Suspended: spec.Suspend, ManualApproval: spec.Approval == v1.ApprovalManual,

		chart: cmp.Or(spec.Chart.Path, spec.Chart.Name), dependsOn: object.Dependencies(), object: object,
		stalled:      status.Condition(v1.ConditionStalled) != nil,
		drift:        messageIf(status.Condition(v1.ConditionDrifted), metav1.ConditionTrue, metav1.ConditionUnknown),
		fetchError:   messageIf(status.Condition(v1.ConditionChartFetched), metav1.ConditionFalse),
		releaseError: messageIf(status.Condition(v1.ConditionReleased), metav1.ConditionFalse),
	}
	ready := status.Condition(v1.ConditionReady)
	hr.NeedsApproval = hr.ManualApproval || (ready != nil && ready.Reason == v1.ReasonAwaitingApproval)
	if status.Plan != nil {
		hr.PendingPlan = &PendingPlan{ID: status.Plan.ID, Summary: status.Plan.Summary}
	}
	return hr
}

// messageIf returns the message of a condition that exists and has one of the statuses.
func messageIf(condition *v1.Condition, statuses ...metav1.ConditionStatus) string {
	if condition == nil || !slices.Contains(statuses, condition.Status) {
		return ""
	}
	return condition.Message
}

func stateOf(hr *v1.HelmRelease) State {
	ready, drifted := hr.Status.Condition(v1.ConditionReady), hr.Status.Condition(v1.ConditionDrifted)
	// behind is set while the status describes an older spec than the present one.
	behind := ready == nil || hr.Status.ObservedGeneration != hr.Generation
	switch {
	case behind && hr.DeletionTimestamp == nil && ready != nil && slices.Contains(underWay, ready.Reason):
		// The action began under an older spec. It either serves the new one too or is
		// about to be interrupted, and until then its progress is the best thing to show.
		return State{metav1.ConditionUnknown, ready.Reason, ready.Message}
	case behind && ready != nil && ready.Reason == v1.ReasonUninstalling:
		return State{ready.Status, ready.Reason, ready.Message}
	case behind && hr.DeletionTimestamp != nil:
		return State{metav1.ConditionUnknown, ReasonDeleting, "the release is being uninstalled"}
	case behind:
		return State{metav1.ConditionUnknown, ReasonPending, "the operator has yet to act on this spec"}
	case ready.Reason == reasonSucceeded && drifted != nil && drifted.Status == metav1.ConditionTrue:
		return State{ready.Status, ReasonDrifted, drifted.Message}
	}
	return State{ready.Status, ready.Reason, ready.Message}
}

func sourceOf(chart v1.ChartSource) string {
	if chart.Git != "" {
		return redact.Presentable(fmt.Sprintf("%s in %s at %s", cmp.Or(chart.Path, "."), chart.Git, cmp.Or(chart.Semver, chart.Ref, "its default branch")))
	}
	return redact.Presentable(fmt.Sprintf("%s %s in %s", chart.Name, cmp.Or(chart.Version, "(newest)"), chart.Repository))
}
