package release

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/drift"
)

// EventUnknownField is the reason of the warning that a rendered object has a field
// which the API server does not know, and drops.
const EventUnknownField = "UnknownField"

// validate checks objects against the cluster's schemas.
func (s *session) validate(objects []*object) error {
	// The cluster's schema for a kind that this manifest defines is the old one.
	redefined := sets.New[schema.GroupKind]()
	for _, o := range objects {
		for _, defined := range kindsDefinedBy(o.Unstructured) {
			redefined.Insert(defined.GroupVersionKind.GroupKind())
		}
	}
	for _, o := range objects {
		if err := checkMetadata(o); err != nil {
			return err
		}
		if s.hr.Apply.SkipValidation || redefined.Has(o.id().kind) {
			continue
		}
		err := s.clients.Discovery.Validate(s.ctx, o.Unstructured)
		if _, invalid := errors.AsType[*cluster.InvalidError](err); invalid {
			return fmt.Errorf("%s is not valid: %w", o.id(), err)
		} else if err != nil {
			return readError(err, "checking %s", o.id())
		}
	}
	return nil
}

// checkMetadata holds even with disableOpenAPIValidation. Helm drops all of an
// object's labels, or all of its annotations, if one of them is not a string.
func checkMetadata(o *object) error {
	if o.GetName() == "" && o.GetGenerateName() == "" {
		return fmt.Errorf("a %s needs a metadata.name that is a string", o.GetKind())
	}
	for _, field := range []string{"labels", "annotations"} {
		found := drift.Path{"metadata", field}.In(o.Object)
		entries, isMap := found.(map[string]any)
		if found != nil && !isMap {
			return fmt.Errorf("%s is not valid: .metadata.%s: expected map", o.id(), field)
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if _, isString := entries[key].(string); !isString && entries[key] != nil {
				return fmt.Errorf("%s is not valid: .metadata.%s.%s: expected string: put the value in quotes", o.id(), field, key)
			}
		}
	}
	return nil
}

// writing returns the context for a write of an object, which notes the fields that
// the API server drops from it.
func (s *session) writing(o *object) context.Context {
	return cluster.OnUnknownField(s.ctx, func(path string) { s.unknownFields.Insert(fmt.Sprintf("%s: %s", o.id(), path)) })
}

func (s *session) reportUnknownFields() {
	if s.unknownFields.Len() > 0 {
		s.warn(EventUnknownField, "the API server does not know these fields, and drops them: %s", strings.Join(sets.List(s.unknownFields), "; "))
	}
}
