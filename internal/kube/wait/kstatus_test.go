package wait

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

func TestReadinessByKStatus(t *testing.T) {
	const (
		database   = "apiVersion: example.com/v1, kind: Database"
		deployment = "apiVersion: apps/v1, kind: Deployment"
		job        = "apiVersion: batch/v1, kind: Job"
	)
	for name, c := range map[string]struct {
		object        string
		ready, failed bool
		reason        string
	}{
		"no status":          {object: database, ready: true},
		"ready":              {object: database + ", status: {conditions: [{type: Ready, status: 'True'}]}", ready: true},
		"not ready":          {object: database + ", status: {conditions: [{type: Ready, status: 'False', message: resizing}]}", reason: "resizing"},
		"reconciling":        {object: database + ", status: {conditions: [{type: Reconciling, status: 'True', message: resizing}]}", reason: "resizing"},
		"stalled":            {object: database + ", status: {conditions: [{type: Stalled, status: 'True', message: full}]}", failed: true, reason: "full"},
		"stalled before":     {object: database + ", status: {observedGeneration: 1, conditions: [{type: Stalled, status: 'True'}]}", reason: "latest observed generation is 1"},
		"unreadable":         {object: database + ", status: {observedGeneration: soon}", reason: "its status cannot be read"},
		"rolling out":        {object: deployment + ", spec: {replicas: 1}", reason: "Replicas: 0/1"},
		"paused":             {object: deployment + ", spec: {replicas: 1, paused: true}", ready: true},
		"past its deadline":  {object: deployment + ", status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}", failed: true, reason: "deadline"},
		"a Job that runs":    {object: job + ", status: {startTime: '2026-01-01T00:00:00Z', active: 1}", ready: true},
		"a Job that gave up": {object: job + ", status: {conditions: [{type: Failed, status: 'True'}]}", failed: true, reason: "Job Failed"},
	} {
		documents, err := manifest.Parse(t.Context(), "---\n{metadata: {name: x, generation: 2}, "+c.object+"}")
		require.NoError(t, err, name)
		got := readinessOf(documents[0])
		assert.Equal(t, c.ready, got.Ready, name)
		assert.Equal(t, c.failed, got.Failed, name)
		assert.Contains(t, got.Reason, c.reason, name)
	}
}
