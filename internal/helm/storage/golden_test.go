package storage

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// The values in this file are what the released version stores. Do not update one to
// make a test pass: the records in users' clusters would no longer be understood.

func TestRecordMetadataIsAsReleased(t *testing.T) {
	written := Labels{
		Owner: OwnerFor(model.Ref{Namespace: "shop", Name: "web"}), Action: model.Rollback, Digest: "the-digest", AttemptKey: "the-series",
		Failures: 2, Interruptions: 1, Outcome: Interrupted, Superseded: true, Failed: model.Upgrade, Test: TestFailedLate,
		Cause: "why", RollbackCause: "why not", ShippedCRDs: "widgets.example.com", SecretPaths: "/db/password",
	}
	stored := metav1.ObjectMeta{
		Labels: map[string]string{
			"version":                        "3",
			"helm.fluxcd.io/owner-namespace": "shop",
			"helm.fluxcd.io/owner-name":      "web",
			"helm.fluxcd.io/revision":        "3",
			"helm.fluxcd.io/action":          "rollback",
			"helm.fluxcd.io/digest":          "the-digest",
			"helm.fluxcd.io/series":          "the-series",
			"helm.fluxcd.io/failures":        "2",
			"helm.fluxcd.io/interruptions":   "1",
			"helm.fluxcd.io/outcome":         "interrupted",
			"helm.fluxcd.io/superseded":      "true",
			"helm.fluxcd.io/failed":          "upgrade",
			"helm.fluxcd.io/test":            "failed-late",
		},
		Annotations: map[string]string{
			"helm.fluxcd.io/cause":          "why",
			"helm.fluxcd.io/rollback-cause": "why not",
			"helm.fluxcd.io/ships-crds":     "widgets.example.com",
			"helm.fluxcd.io/secret-values":  "/db/password",
		},
	}
	assert.Equal(t, stored.Labels, manifest.Overlay(map[string]string{"version": "3"}, written.asLabels(3)))
	assert.Equal(t, stored.Annotations, manifest.Overlay(nil, written.asAnnotations()))
	assert.Equal(t, written, readLabels(&stored))

	assert.Equal(t, []model.Action{"install", "upgrade", "rollback", "adopt", "test"}, []model.Action{model.Install, model.Upgrade, model.Rollback, model.Adopt, model.Test})
	assert.Equal(t, []Outcome{"interrupted", "conflict", "removing", "deleting"}, []Outcome{Interrupted, Conflict, Removing, Deleting})
	assert.Equal(t, []TestState{"due", "passed", "failed", "failed-late", "skipped"}, []TestState{TestDue, TestPassed, TestFailed, TestFailedLate, TestSkipped})
	assert.Equal(t, "long-long-long-long-lo_8f24b2dceb2da51b54b9f0805b633d51b3de3b44", OwnerFor(model.Ref{Name: strings.Repeat("long-", 20) + "name"}).name)
}
