package wait

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// The Waiter has no client, so the test fails if it makes a request.
func TestJobThatHasEndedIsNotWaitedFor(t *testing.T) {
	documents, err := manifest.Parse(t.Context(), `
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
status: {conditions: [{type: Complete, status: "True"}]}`)
	require.NoError(t, err)
	require.NoError(t, Waiter{}.Finished(t.Context(), &manifest.Object{Unstructured: documents[0]}, "hook", time.Hour))
}
