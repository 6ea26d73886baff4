package helmreleases

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// SetFinalizer adds or removes the operator's finalizer. It fails with
// worker.ErrInterrupted if the object is gone, was replaced, or is to get a finalizer
// although it has been deleted. Each of those queues another pass.
func (s *Store[T, L]) SetFinalizer(ctx context.Context, def *model.Def, present bool) error {
	current := def
	if newest := s.Newest(def.Ref); newest != nil && cluster.Older(def.ResourceVersion, newest.ResourceVersion) {
		// The pass has written a status since it began, and a patch on its own copy would conflict.
		current = newest
	}
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if current == nil || current.UID != def.UID || (present && current.Deleting) {
			return worker.ErrInterrupted
		}
		if current.HasFinalizer == present {
			return nil
		}
		err := s.patchFinalizers(ctx, current, present)
		if !apierrors.IsConflict(err) {
			return err
		}
		fetched, fetchErr := s.Fetch(ctx, def.Ref)
		if fetchErr != nil {
			return fetchErr
		}
		current = fetched
		return err
	})
	if apierrors.IsNotFound(err) {
		return worker.ErrInterrupted
	}
	if err != nil {
		return fmt.Errorf("updating the finalizer: %w", err)
	}
	return nil
}

// patchFinalizers replaces the whole list. The resourceVersion in the patch keeps it from
// undoing what someone else has done to the list meanwhile.
func (s *Store[T, L]) patchFinalizers(ctx context.Context, def *model.Def, present bool) error {
	finalizers := slices.DeleteFunc(slices.Clone(def.Finalizers), func(name string) bool { return name == s.Kind.Finalizer })
	if present {
		finalizers = append(finalizers, s.Kind.Finalizer)
	}
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{ // Strings always encode.
		"resourceVersion": def.ResourceVersion, "finalizers": finalizers,
	}})
	written, err := s.Kind.patch(ctx, s.Clients, def.Ref.Key(), types.MergePatchType, patch)
	if err != nil {
		s.Distrust(def.Ref)
		return err
	}
	s.Wrote(def.Ref, written)
	return nil
}
