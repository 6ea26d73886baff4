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
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// Resource is the name of the resource in every API.
const Resource = "helmreleases"

// Object is a pointer to the HelmRelease type of an API.
type Object interface {
	cluster.Object
	json.Unmarshaler
}

// Kind describes the HelmReleases of one API. T is their Go type, and L that of a list.
type Kind[T Object, L runtime.Object] struct {
	GroupVersion schema.GroupVersion
	Scheme       *runtime.Scheme
	New          func() T
	NewList      func() L
	// Finalizer is the one that the operator adds.
	Finalizer string
	// FieldManager is the name under which the operator writes them. Empty means the program's.
	FieldManager string
}

func (k Kind[T, L]) restClient(clients *cluster.Clients) *rest.RESTClient {
	client, err := clients.Typed(k.GroupVersion, k.Scheme)
	// The other clients were made from the same configuration.
	utilruntime.Must(err)
	return client
}

// Client returns the client for a namespace; "" means all of them.
func (k Kind[T, L]) Client(clients *cluster.Clients, namespace string) *gentype.ClientWithList[T, L] {
	return gentype.NewClientWithList(Resource, k.restClient(clients), runtime.NewParameterCodec(k.Scheme), namespace, k.New, k.NewList)
}

// watcher is Client for the watch of the daemon, which sees every write of a status.
func (k Kind[T, L]) watcher(clients *cluster.Clients, namespace string) cluster.ListWatcher[L] {
	return cluster.JSONWatcher[L]{
		ListWatcher: k.Client(clients, namespace), Client: k.restClient(clients), Namespace: namespace, Resource: Resource,
		Decode: func(data []byte) (runtime.Object, error) { return k.decode(data) },
	}
}

func (k Kind[T, L]) decode(data []byte) (none T, _ error) {
	hr := k.New()
	if err := hr.UnmarshalJSON(data); err != nil {
		return none, err
	}
	// The Client's objects have no kind either.
	hr.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return hr, nil
}

// patch is the Client's Patch, without its passes over the answer to find out the type.
func (k Kind[T, L]) patch(ctx context.Context, clients *cluster.Clients, key types.NamespacedName, patchType types.PatchType, patch []byte, subresource ...string) (none T, _ error) {
	request := k.restClient(clients).Patch(patchType).Namespace(key.Namespace).Resource(Resource).Name(key.Name).SubResource(subresource...).Body(patch)
	if k.FieldManager != "" {
		request.Param("fieldManager", k.FieldManager)
	}
	result := request.Do(ctx)
	// Unlike Raw's error, this one has the API server's own reason.
	if err := result.Error(); err != nil {
		return none, err
	}
	answer, _ := result.Raw()
	return k.decode(answer)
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
	written, err := k.patch(ctx, clients, types.NamespacedName{Namespace: hr.GetNamespace(), Name: hr.GetName()}, types.JSONPatchType, patch, "status")
	if err != nil {
		return none, fmt.Errorf("writing the status: %w", err)
	}
	return written, nil
}
