package helmreleases

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/gentype"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// Resource is the name of the resource in every API.
const Resource = "helmreleases"

// Kind describes the HelmReleases of one API. T is their Go type, and L that of a list.
type Kind[T cluster.Object, L runtime.Object] struct {
	GroupVersion schema.GroupVersion
	Scheme       *runtime.Scheme
	New          func() T
	NewList      func() L
	// Finalizer is the one that the operator adds.
	Finalizer string
	// FieldManager is the name under which the operator writes them. Empty means the program's.
	FieldManager string
}

// Client returns the client for a namespace; "" means all of them.
func (k Kind[T, L]) Client(clients *cluster.Clients, namespace string) *gentype.ClientWithList[T, L] {
	rest, err := clients.Typed(k.GroupVersion, k.Scheme)
	// The other clients were made from the same configuration.
	utilruntime.Must(err)
	return gentype.NewClientWithList(Resource, rest, runtime.NewParameterCodec(k.Scheme), namespace, k.New, k.NewList)
}

// Find reads a HelmRelease from the API server. It returns nil without an error only if
// there definitely is none.
func (k Kind[T, L]) Find(ctx context.Context, clients *cluster.Clients, key types.NamespacedName) (none T, _ error) {
	if key.Namespace == "" || key.Name == "" {
		return none, nil
	}
	hr, err := k.Client(clients, key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return none, nil
	}
	if err != nil {
		return none, fmt.Errorf("reading HelmRelease %s: %w", key, err)
	}
	return hr, nil
}

// WriteStatus replaces the status of a HelmRelease, and returns the result. The patch names
// no resourceVersion, because an edit of the spec must not cost a pass its report. The UID
// keeps it off a new object of the same name.
func (k Kind[T, L]) WriteStatus(ctx context.Context, clients *cluster.Clients, hr T, status any) (none T, _ error) {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, err := json.Marshal([]operation{{"test", "/metadata/uid", hr.GetUID()}, {"add", "/status", status}})
	if err != nil {
		return none, err
	}
	written, err := k.Client(clients, hr.GetNamespace()).Patch(ctx, hr.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: k.FieldManager}, "status")
	if err != nil {
		return none, fmt.Errorf("writing the status: %w", err)
	}
	return written, nil
}
