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

	"github.com/helmoperator/helm-operator/internal/model"
)

// KindLabel marks a Lease as a claim, and holds its Kind.
const KindLabel = "helm.fluxcd.io/claim"

const (
	whatAnnotation = "helm.fluxcd.io/claimed"
	uidAnnotation  = "helm.fluxcd.io/holder-uid"
	// apiAnnotation is absent for a holder of Flux v1, as on every Lease of earlier versions.
	apiAnnotation        = "helm.fluxcd.io/holder-api"
	generationAnnotation = "helm.fluxcd.io/holder-generation"
)

// Lease is the stored form of a claim.
type Lease = coordinationv1.Lease

// HolderOf returns the HelmRelease that a Lease names.
func HolderOf(lease *Lease) model.Ref {
	namespace, name, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "/")
	return model.Ref{API: model.API(lease.Annotations[apiAnnotation]), Namespace: namespace, Name: name}
}

// HolderUIDOf returns the UID of that HelmRelease.
func HolderUIDOf(lease *Lease) types.UID { return types.UID(lease.Annotations[uidAnnotation]) }

// Holder asks the API server which HelmRelease has a claim. It is zero if none has.
func Holder(ctx context.Context, leases coordinationclient.LeaseInterface, key Key) (model.Ref, error) {
	lease, err := leases.Get(ctx, key.Lease, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return model.Ref{}, nil
	} else if err != nil {
		return model.Ref{}, err
	}
	return HolderOf(lease), nil
}

// withHolder returns a copy of the Lease that names def, at its present generation.
func withHolder(lease *Lease, key Key, def *model.Def) *Lease {
	lease = lease.DeepCopy()
	lease.Name = key.Lease
	if HolderOf(lease) != def.Ref {
		lease.Spec.HolderIdentity = new(def.Ref.String())
		lease.Spec.AcquireTime = new(metav1.NowMicro())
	}
	delete(lease.Annotations, apiAnnotation)
	if def.Ref.API != model.FluxV1 {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, apiAnnotation, string(def.Ref.API))
	}
	metav1.SetMetaDataLabel(&lease.ObjectMeta, KindLabel, string(key.Kind))
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, whatAnnotation, key.What)
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, uidAnnotation, string(def.UID))
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, generationAnnotation, strconv.FormatInt(def.Generation, 10))
	return lease
}

// names reports whether the Lease exists and has that holder.
func names(lease *Lease, holder model.Ref) bool { return lease != nil && HolderOf(lease) == holder }

// namesGeneration reports whether the Lease names def at its present generation.
func namesGeneration(lease *Lease, def *model.Def) bool {
	return names(lease, def.Ref) &&
		HolderUIDOf(lease) == def.UID &&
		lease.Annotations[generationAnnotation] == strconv.FormatInt(def.Generation, 10)
}

func isRelease(lease *Lease) bool { return lease.Labels[KindLabel] == string(Release) }

func isChartLease(name string) bool { return strings.HasPrefix(name, "helm-"+string(Chart)+"-") }
