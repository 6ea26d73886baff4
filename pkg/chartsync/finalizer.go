package chartsync

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// setFinalizer adds or removes ours. The resourceVersion guards others' entries.
func (p *pass) setFinalizer(ctx context.Context, present bool) error {
	hr := p.hr
	if latest, _ := p.newest(); latest != nil && newer(latest, hr) {
		// The pass has written a status since, and a patch on the older copy would conflict.
		hr = latest
	}
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if hr == nil || hr.UID != p.hr.UID || (present && hr.DeletionTimestamp != nil) {
			return worker.ErrInterrupted
		}
		if slices.Contains(hr.Finalizers, v1.Finalizer) == present {
			return nil
		}
		written, err := p.clients.HelmReleases(hr.Namespace).Patch(ctx, hr.Name, types.MergePatchType, finalizerPatch(hr, present), metav1.PatchOptions{})
		if apierrors.IsConflict(err) {
			var readErr error
			if hr, readErr = p.clients.FindHelmRelease(ctx, p.key); readErr != nil {
				return readErr
			}
		}
		if err != nil {
			written = nil
		}
		p.tracker.wrote(p.key, written)
		return err
	})
	if apierrors.IsNotFound(err) {
		return worker.ErrInterrupted
	} else if err != nil {
		return fmt.Errorf("updating the finalizer: %w", err)
	}
	return nil
}

func finalizerPatch(hr *v1.HelmRelease, present bool) []byte {
	finalizers := slices.DeleteFunc(slices.Clone(hr.Finalizers), func(name string) bool { return name == v1.Finalizer })
	if present {
		finalizers = append(finalizers, v1.Finalizer)
	}
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{ // Strings always encode.
		"resourceVersion": hr.ResourceVersion, "finalizers": finalizers,
	}})
	return patch
}
