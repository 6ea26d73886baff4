package manifest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// Validate checks objects against the cluster's schemas. With skipSchemas it only
// makes the checks of CheckMetadata.
func Validate(ctx context.Context, discovery *cluster.Discovery, objects []*Object, skipSchemas bool) error {
	// The cluster's schema for a kind that this manifest defines is the old one.
	redefined := sets.New[schema.GroupKind]()
	for _, o := range objects {
		for _, defined := range KindsDefinedBy(o.Unstructured) {
			redefined.Insert(defined.GroupVersionKind.GroupKind())
		}
	}
	for _, o := range objects {
		if err := CheckMetadata(o); err != nil {
			return err
		}
		if skipSchemas || redefined.Has(o.ID().Kind) {
			continue
		}
		err := discovery.Validate(ctx, o.Unstructured)
		if _, invalid := errors.AsType[*cluster.InvalidError](err); invalid {
			return fmt.Errorf("%s is not valid: %w", o.ID(), err)
		} else if err != nil {
			return cluster.ReadError(err, "checking %s", o.ID())
		}
	}
	return nil
}

// CheckMetadata fails for an object with no name, or with a label or annotation that is
// not a string. Helm would silently drop all labels, or all annotations, of the latter.
func CheckMetadata(o *Object) error {
	if o.GetName() == "" && o.GetGenerateName() == "" {
		return fmt.Errorf("a %s needs a metadata.name that is a string", o.GetKind())
	}
	for _, field := range []string{"labels", "annotations"} {
		found := Field(o.Object, "metadata", field)
		entries, isMap := found.(map[string]any)
		if found != nil && !isMap {
			return fmt.Errorf("%s is not valid: .metadata.%s: expected map", o.ID(), field)
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if _, isString := entries[key].(string); !isString && entries[key] != nil {
				return fmt.Errorf("%s is not valid: .metadata.%s.%s: expected string: put the value in quotes", o.ID(), field, key)
			}
		}
	}
	return nil
}
