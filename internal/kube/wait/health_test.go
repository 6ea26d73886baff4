package wait

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

func TestHealthChecksAndJobs(t *testing.T) {
	const (
		database = "apiVersion: example.com/v2, kind: Database"
		job      = "apiVersion: batch/v1, kind: Job"
	)
	health, err := CompileHealthChecks([]model.HealthCheck{
		{APIVersion: "example.com/v1", Current: "kind == 'Cache'"},
		{APIVersion: "example.com/v1", Kind: "Database", InProgress: "has(status.busy)", Failed: "status.phase == 'Broken'", Current: "status.phase != 'New'"},
		{APIVersion: "apps/v1", Kind: "Deployment", Current: "false"},
	})
	require.NoError(t, err)
	for name, c := range map[string]struct {
		object        string
		ready, failed bool
		reason        string
	}{
		"current, whatever kstatus says": {object: database + ", status: {phase: Up, conditions: [{type: Stalled, status: 'True'}]}", ready: true},
		"failed comes before current":    {object: database + ", status: {phase: Broken}", failed: true, reason: "failed is true"},
		"in progress comes first":        {object: database + ", status: {phase: Broken, busy: true}", reason: "inProgress is true"},
		"none holds":                     {object: database + ", status: {phase: New}", reason: "current is false"},
		"no status yet":                  {object: database, reason: "inProgress cannot be evaluated"},
		"an old status":                  {object: database + ", status: {phase: Broken, observedGeneration: 1}", reason: "about generation 1"},
		"by its group":                   {object: "apiVersion: example.com/v1, kind: Queue", reason: "current is false"},
		"another group":                  {object: "apiVersion: example.org/v1, kind: Database", ready: true},
		"a paused Deployment":            {object: "apiVersion: apps/v1, kind: Deployment, spec: {paused: true}", ready: true},
		"a Job that runs":                {object: job + ", status: {startTime: '2026-01-01T00:00:00Z', active: 1}", reason: "not complete"},
		"a complete Job":                 {object: job + ", status: {conditions: [{type: Complete, status: 'True'}]}", ready: true},
		"a suspended Job":                {object: job + ", spec: {suspend: true}", ready: true},
		"a Job that gave up":             {object: job + ", status: {conditions: [{type: Failed, status: 'True', reason: Late}]}", failed: true, reason: "Late"},
	} {
		documents, err := manifest.Parse(t.Context(), "---\n{metadata: {name: x, generation: 2}, "+c.object+"}")
		require.NoError(t, err, name)
		got := judge(t.Context(), &manifest.Object{Unstructured: documents[0]}, true, health)
		assert.Equal(t, c.ready, got.Ready, name)
		assert.Equal(t, c.failed, got.Failed, name)
		assert.Contains(t, got.Reason, c.reason, name)
	}
}

func TestHealthChecksThatCannotBeUsed(t *testing.T) {
	fine := model.HealthCheck{APIVersion: "example.com/v1", Kind: "Database", Current: "true"}
	for want, check := range map[string]model.HealthCheck{
		"[1] is for the same group and kind": {APIVersion: "example.com/v2", Kind: "Database", Current: "true"},
		"[1].current: ":                      {APIVersion: "v1", Kind: "Pod"},
		"[1].failed: ":                       {APIVersion: "v1", Kind: "Pod", Current: "true", Failed: "status.("},
	} {
		_, err := CompileHealthChecks([]model.HealthCheck{fine, check})
		assert.ErrorContains(t, err, "spec.healthCheckExprs"+want)
	}
}
