package wait

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

func TestObjectsHaveToBeReadyInTheSamePoll(t *testing.T) {
	documents, err := manifest.Parse(t.Context(), `
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}}`)
	require.NoError(t, err)
	var objects []*manifest.Object
	for _, each := range documents {
		objects = append(objects, &manifest.Object{Unstructured: each})
	}
	// Each check of an object takes its next answer. The claim is gone when the Service becomes ready.
	answers := map[string][]bool{"data": {true, false, true}, "migrate": {true}, "web": {false, false, true, true}}
	check := func(_ context.Context, o *manifest.Object) (Readiness, error) {
		left := answers[o.GetName()]
		require.NotEmpty(t, left, "%s is checked too often", o.GetName())
		answers[o.GetName()] = left[1:]
		return Readiness{Ready: left[0]}, nil
	}
	require.NoError(t, Waiter{}.Ready(t.Context(), objects, check, time.Hour))
	require.Equal(t, map[string][]bool{"data": {}, "migrate": {}, "web": {}}, answers)
}
