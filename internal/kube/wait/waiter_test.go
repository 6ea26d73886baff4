package wait

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// awaitAnswers waits for a claim, a Job and a Service. Each check of an object takes its next answer, and all have to be taken.
func awaitAnswers(t *testing.T, answers map[string][]Readiness) error {
	t.Helper()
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
	check := func(_ context.Context, o *manifest.Object) (Readiness, error) {
		left := answers[o.GetName()]
		require.NotEmpty(t, left, "%s is checked too often", o.GetName())
		answers[o.GetName()] = left[1:]
		return left[0], nil
	}
	err = Waiter{}.Ready(t.Context(), objects, check, time.Hour)
	require.Equal(t, map[string][]Readiness{"data": {}, "migrate": {}, "web": {}}, answers)
	return err
}

func TestObjectsHaveToBeReadyInTheSamePoll(t *testing.T) {
	yes, no := Readiness{Ready: true}, Readiness{}
	// The claim and the Job are gone when the Service becomes ready, and only the claim comes back.
	require.NoError(t, awaitAnswers(t, map[string][]Readiness{"data": {yes, no, yes}, "migrate": {yes, no, no}, "web": {no, no, yes, yes}}))
}

func TestJobThatFailsAfterItWasReadyFailsTheWait(t *testing.T) {
	yes, no, failed := Readiness{Ready: true}, Readiness{}, Readiness{Failed: true, Reason: "it failed"}
	err := awaitAnswers(t, map[string][]Readiness{"data": {yes, yes}, "migrate": {yes, failed}, "web": {no, yes}})
	require.ErrorContains(t, err, "migrate (it failed")
}
