package claims

import (
	"context"
	"strconv"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// KindLabel marks a Lease as a claim, and holds its Kind.
const KindLabel = "helm.fluxcd.io/claim"

const (
	whatAnnotation       = "helm.fluxcd.io/claimed"
	uidAnnotation        = "helm.fluxcd.io/holder-uid"
	generationAnnotation = "helm.fluxcd.io/holder-generation"
)

// Lease is the stored form of a claim.
type Lease = coordinationv1.Lease

// HolderOf returns the HelmRelease that a Lease names.
func HolderOf(lease *Lease) types.NamespacedName {
	namespace, name, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

// Holder asks the API server which HelmRelease has a claim. It is zero if none has.
func Holder(ctx context.Context, leases coordinationclient.LeaseInterface, key Key) (types.NamespacedName, error) {
	lease, err := leases.Get(ctx, key.Lease, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return types.NamespacedName{}, nil
	} else if err != nil {
		return types.NamespacedName{}, err
	}
	return HolderOf(lease), nil
}

// stamped returns a copy of the Lease that names hr, at its present generation.
func stamped(lease *Lease, key Key, hr *v1.HelmRelease) *Lease {
	lease = lease.DeepCopy()
	lease.Name = key.Lease
	if HolderOf(lease) != hr.Key() {
		lease.Spec.HolderIdentity = new(hr.Key().String())
		lease.Spec.AcquireTime = new(metav1.NowMicro())
	}
	metav1.SetMetaDataLabel(&lease.ObjectMeta, KindLabel, string(key.Kind))
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, whatAnnotation, key.What)
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, uidAnnotation, string(hr.UID))
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, generationAnnotation, strconv.FormatInt(hr.Generation, 10))
	return lease
}

// bearsStamp reports whether the Lease names hr at its present generation.
func bearsStamp(lease *Lease, hr *v1.HelmRelease) bool {
	return lease != nil && HolderOf(lease) == hr.Key() &&
		lease.Annotations[uidAnnotation] == string(hr.UID) &&
		lease.Annotations[generationAnnotation] == strconv.FormatInt(hr.Generation, 10)
}

// stale reports whether a claim may be taken from its holder, which is nil if
// it is gone. A holder whose status lags behind its spec may still be acting
// on the older spec.
func (p Policy) stale(lease *Lease, holder *v1.HelmRelease) bool {
	if holder == nil || finishedWith(holder) {
		return true
	}
	return !p.Keeps(holder, lease.Name) && holder.Status.ObservedGeneration >= holder.Generation
}

// Keeps reports whether the holder of a Lease still has a use for it.
func (p Policy) Keeps(holder *v1.HelmRelease, lease string) bool {
	return p.Wants(holder, lease) || (isChartLease(lease) && mayRunFormerSource(holder))
}

func isChartLease(name string) bool { return strings.HasPrefix(name, "helm-"+string(Chart)+"-") }

// mayRunFormerSource reports whether a HelmRelease has a release that is not known to
// come from the source in its spec. A typo in that source must not hand the chart
// that is running to another HelmRelease.
func mayRunFormerSource(hr *v1.HelmRelease) bool {
	if hr == nil || finishedWith(hr) {
		return false
	}
	_, installed := hr.InstalledRelease()
	ready := hr.Status.Condition(v1.ConditionReady)
	return installed && ready != nil && ready.Reason != string(v1.PhaseSucceeded)
}
