package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// schemaCache holds the OpenAPI v3 schemas of the API groups that charts use.
type schemaCache struct {
	mu     sync.Mutex
	readAt time.Time
	// index gives each group's URL, which changes whenever its schema does.
	index  handler3.OpenAPIV3Discovery
	groups map[schema.GroupVersion]groupSchema
}

type groupSchema struct {
	url       string
	converter managedfields.TypeConverter
}

// InvalidError lists where an object departs from its schema.
type InvalidError struct{ problems []string }

func (e *InvalidError) Error() string { return strings.Join(e.problems, "; ") }

func newInvalidError(found typed.ValidationErrors) *InvalidError {
	invalid := &InvalidError{}
	for _, problem := range found {
		// The rest is Go's dump of the value, which helps nobody and may be secret.
		expected, _, _ := strings.Cut(problem.ErrorMessage, ", got ")
		invalid.problems = append(invalid.problems, strings.TrimPrefix(problem.Path+": "+expected, ": "))
	}
	slices.Sort(invalid.problems)
	return invalid
}

// Validate checks the types of an object's fields against the cluster's schema, in
// process. An object whose kind has no published schema passes.
func (d *Discovery) Validate(ctx context.Context, object *unstructured.Unstructured) error {
	started := time.Now()
	if d.validate(ctx, object, time.Time{}) == nil {
		return nil
	}
	// Only the newest schema may refuse an object.
	return d.validate(ctx, object, started)
}

func (d *Discovery) validate(ctx context.Context, object *unstructured.Unstructured, notBefore time.Time) error {
	converter, err := d.converter(ctx, object.GroupVersionKind().GroupVersion(), notBefore)
	if err != nil {
		return fmt.Errorf("reading the cluster's schema for %s: %w", object.GetAPIVersion(), err)
	}
	if converter == nil {
		return nil
	}
	// The API server accepts duplicates in keyed lists, such as env.
	_, err = converter.ObjectToTyped(object, typed.AllowDuplicates)
	problems, _ := errors.AsType[typed.ValidationErrors](err)
	// Only a wrong type is sure to be refused. The API server drops an unknown field,
	// and the other findings are rules of server-side apply, which Helm does not use.
	problems = slices.DeleteFunc(problems, func(problem typed.ValidationError) bool {
		return !strings.HasPrefix(problem.ErrorMessage, "expected ")
	})
	if len(problems) > 0 {
		return newInvalidError(problems)
	}
	return nil
}

func (d *Discovery) converter(ctx context.Context, gv schema.GroupVersion, notBefore time.Time) (managedfields.TypeConverter, error) {
	cache := &d.schemas
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if !d.current(cache.readAt) || cache.readAt.Before(notBefore) {
		readAt, index := time.Now(), handler3.OpenAPIV3Discovery{}
		if err := d.getJSON(ctx, "/openapi/v3", &index); err != nil {
			return nil, err
		}
		cache.readAt, cache.index = readAt, index
	}
	url := cache.index.Paths[schemaPath(gv)].ServerRelativeURL
	if cached := cache.groups[gv]; cached.url == url || url == "" {
		return cached.converter, nil
	}
	var document struct {
		Components struct {
			Schemas map[string]*spec.Schema `json:"schemas"`
		} `json:"components"`
	}
	if err := d.getJSON(ctx, "/openapi/v3/"+schemaPath(gv), &document); err != nil {
		return nil, err
	}
	// A schema that cannot be converted is the cluster's fault and not the
	// chart's, so it counts as none.
	converter, _ := managedfields.NewTypeConverter(document.Components.Schemas, false)
	if cache.groups == nil {
		cache.groups = map[schema.GroupVersion]groupSchema{}
	}
	cache.groups[gv] = groupSchema{url: url, converter: converter}
	return converter, nil
}

// getJSON leaves into untouched if there is no such document.
func (d *Discovery) getJSON(ctx context.Context, path string, into any) error {
	body, err := d.client.RESTClient().Get().AbsPath(path).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

func schemaPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return path.Join("api", gv.Version)
	}
	return path.Join("apis", gv.Group, gv.Version)
}
