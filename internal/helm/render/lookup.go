package render

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// lookupQuery is the arguments of one call of `lookup`.
type lookupQuery struct{ APIVersion, Kind, Namespace, Name string }

// lookupProvider gives Helm's engine the clients behind `lookup`. It returns nil for
// what does not exist.
type lookupProvider func(lookupQuery) (map[string]any, error)

// GetClientFor calls every kind namespaced, so that the engine passes the template's
// namespace on. Only the parent knows which kinds have one.
func (p lookupProvider) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return lookupClient{find: p, query: lookupQuery{APIVersion: apiVersion, Kind: kind}}, true, nil
}

// templateFunc is `lookup` itself. Like Helm's, it gives an empty map for what does not exist.
func (p lookupProvider) templateFunc(apiVersion, kind, namespace, name string) (map[string]any, error) {
	found, err := p(lookupQuery{apiVersion, kind, namespace, name})
	if found == nil {
		return map[string]any{}, err
	}
	return found, err
}

// lookupClient has the three methods of a client that `lookup` calls.
type lookupClient struct {
	dynamic.NamespaceableResourceInterface
	find  lookupProvider
	query lookupQuery
}

func (c lookupClient) Namespace(name string) dynamic.ResourceInterface {
	c.query.Namespace = name
	return c
}

func (c lookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	c.query.Name = name
	content, err := c.find(c.query)
	if err == nil && content == nil {
		err = apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	return &unstructured.Unstructured{Object: content}, err
}

func (c lookupClient) List(ctx context.Context, _ metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := c.Get(ctx, "", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	list := &unstructured.UnstructuredList{}
	list.SetUnstructuredContent(found.Object)
	return list, nil
}
