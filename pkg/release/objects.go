package release

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/dynamic"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
)

// object is a document of a manifest, and where in the API it belongs.
type object struct {
	*unstructured.Unstructured
	resource cluster.Resource
}

// objectID is the same for one object under every version of its API.
type objectID struct {
	kind            schema.GroupKind
	namespace, name string
}

var (
	crdKind       = schema.GroupKind{Group: cluster.CRDs.Group, Kind: "CustomResourceDefinition"}
	secretKind    = schema.GroupKind{Kind: "Secret"}
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
)

func idOf(document *unstructured.Unstructured) objectID {
	return objectID{document.GroupVersionKind().GroupKind(), document.GetNamespace(), document.GetName()}
}

func (o *object) id() objectID { return idOf(o.Unstructured) }

func (id objectID) String() string {
	if id.namespace == "" {
		return id.kind.Kind + " " + id.name
	}
	return id.kind.Kind + " " + id.namespace + "/" + id.name
}

func (t *target) api(o *object) dynamic.ResourceInterface {
	return t.clients.Dynamic.Resource(o.resource.Resource).Namespace(o.GetNamespace())
}

// objectOf is the inverse of infoOf. The two share their content.
func objectOf(info *resource.Info) *object {
	return &object{info.Object.(*unstructured.Unstructured), cluster.Resource{RESTMapping: info.Mapping}}
}

// infoOf returns a copy of an object in the form that Helm works with, without a client.
func infoOf(o *object) *resource.Info {
	return &resource.Info{Mapping: o.resource.RESTMapping, Object: o.DeepCopy(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// parseManifest reads the documents of a manifest, and the items of its lists.
func parseManifest(ctx context.Context, manifest string) ([]*unstructured.Unstructured, error) {
	var documents []*unstructured.Unstructured
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	for {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		var content map[string]any
		if err == nil {
			err = utilyaml.Unmarshal(text, &content)
		}
		if err == nil && len(content) > 0 {
			documents, err = appendDocument(ctx, documents, content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", sourceOf(string(text)), err)
		}
	}
}

func appendDocument(ctx context.Context, documents []*unstructured.Unstructured, content map[string]any) (_ []*unstructured.Unstructured, err error) {
	document := &unstructured.Unstructured{Object: content}
	if document.GetAPIVersion() == "" || document.GetKind() == "" {
		return nil, errors.New("an object needs both apiVersion and kind")
	}
	items, hasItems := content["items"]
	if !hasItems || !strings.HasSuffix(document.GetKind(), "List") {
		rememberSecrets(ctx, document)
		return append(documents, document), nil
	}
	list, _ := items.([]any)
	for _, item := range list {
		content, _ := item.(map[string]any)
		if kind := strings.TrimSuffix(document.GetKind(), "List"); content != nil && content["kind"] == nil && content["apiVersion"] == nil {
			content["kind"], content["apiVersion"] = kind, document.GetAPIVersion()
		}
		if documents, err = appendDocument(ctx, documents, content); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

// sourceOf names the template that Helm says a document came from.
func sourceOf(text string) string {
	if _, rest, ok := strings.Cut(text, "# Source: "); ok {
		name, _, _ := strings.Cut(rest, "\n")
		return name
	}
	return "the manifest"
}

// rememberSecrets keeps the body of a Secret out of any error that quotes it.
func rememberSecrets(ctx context.Context, document *unstructured.Unstructured) {
	if document.GroupVersionKind().GroupKind() != secretKind {
		return
	}
	secrets := redact.From(ctx)
	secrets.AddAll(document.Object["stringData"])
	secrets.AddAll(document.Object["data"])
	data, _ := document.Object["data"].(map[string]any)
	for _, value := range data {
		text, _ := value.(string)
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			secrets.Add(string(decoded))
		}
	}
}

// purpose says why a manifest is read.
type purpose int

const (
	toApply purpose = iota
	// applied allows for the APIs that the cluster has dropped since: it finds
	// a kind under another version, and leaves out one that is gone altogether.
	applied
	// shippedInCRDs is as lenient, and its CRDs declare their kinds.
	shippedInCRDs
)

// locate parses a manifest and finds each object's place in the API.
func (t *target) locate(ctx context.Context, manifest string, when purpose) ([]*object, error) {
	documents, err := parseManifest(ctx, manifest)
	if err != nil {
		return nil, err
	}
	return t.place(ctx, documents, when)
}

// place finds the place of each document in the API.
func (t *target) place(ctx context.Context, documents []*unstructured.Unstructured, when purpose) ([]*object, error) {
	if when != applied {
		t.declare(documents)
	}
	started := time.Now()
	var objects []*object
	for _, document := range documents {
		resource, found, err := t.resourceFor(ctx, document.GroupVersionKind(), when, started)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", idOf(document), err)
		}
		if !found {
			continue
		}
		if !resource.Namespaced() {
			document.SetNamespace("")
		} else if document.GetNamespace() == "" {
			document.SetNamespace(t.release.Namespace)
		}
		objects = append(objects, &object{document, resource})
	}
	return objects, nil
}

// resourceFor believes that a kind is missing only if discovery says so after
// the given time.
func (t *target) resourceFor(ctx context.Context, gvk schema.GroupVersionKind, when purpose, started time.Time) (cluster.Resource, bool, error) {
	if declared, ok := t.declared[gvk]; ok {
		return declared, true, nil
	}
	var apis *cluster.APIs
	for _, notBefore := range []time.Time{{}, started} {
		var err error
		if apis, err = t.clients.Discovery.APIs(ctx, notBefore); err != nil {
			return cluster.Resource{}, false, unanswered{err}
		}
		if resource, ok := apis.Find(gvk); ok {
			return resource, true, nil
		}
	}
	other, found, err := apis.FindAnyVersion(gvk.GroupKind())
	switch {
	case err != nil || when != toApply:
		return other, found, err
	case found:
		return other, false, notServed(gvk, other.GroupVersionKind)
	}
	return other, false, fmt.Errorf("the cluster has no kind %s in %s: install its CRD first, or correct the apiVersion", gvk.Kind, gvk.GroupVersion())
}

func notServed(wanted, served schema.GroupVersionKind) error {
	return fmt.Errorf("the cluster does not serve %s: use %s", wanted.GroupVersion(), served.GroupVersion())
}

func objectsOf(infos []*resource.Info) []*object {
	objects := make([]*object, len(infos))
	for i, info := range infos {
		objects[i] = objectOf(info)
	}
	return objects
}
