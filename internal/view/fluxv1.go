package view

import (
	"cmp"
	"context"
	"errors"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

type apiObject = v1.HelmRelease

var apiKind = v1.SchemeGroupVersion.WithKind("HelmRelease")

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
	def := fluxv1.DefOf(object)
	return &HelmRelease{
		Def: def, State: stateOf(def), Created: object.CreationTimestamp.Time, object: object,
		AttemptedRevision: object.Status.LastAttemptedRevision, HandledRequest: object.Status.LastHandledReconcileAt,
	}
}
