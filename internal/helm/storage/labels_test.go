package storage

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

func TestLabelsCountOnlyOnTheirOwnRevision(t *testing.T) {
	long := model.Ref{Namespace: "demo", Name: strings.Repeat("a.", 120) + "z"}
	written := Labels{Owner: OwnerFor(long), Action: model.Rollback, Digest: "d", AttemptKey: "s", Failures: 2, Interruptions: 1,
		Outcome: Interrupted, Failed: model.Test, Test: TestFailed, Cause: "why", RollbackCause: "why not"}
	record := &metav1.ObjectMeta{Labels: manifest.Overlay(map[string]string{"version": "3"}, written.asLabels(3)), Annotations: written.asAnnotations()}
	for _, value := range record.Labels {
		require.Empty(t, validation.IsValidLabelValue(value))
	}
	require.Equal(t, written, readLabels(record))

	record.Labels["version"] = "4"
	require.Equal(t, Labels{Owner: written.Owner}, readLabels(record))
	require.True(t, written.Owner.IsRef(long))
	require.False(t, written.Owner.IsRef(model.Ref{Namespace: "demo", Name: long.Name + "z"}))
}

func TestOwnerOfAnotherAPIIsAnotherOwner(t *testing.T) {
	fluxV1 := model.Ref{Namespace: "shop", Name: "web"}
	other := model.Ref{API: "other", Namespace: "shop", Name: "web"}
	stored := readLabels(&metav1.ObjectMeta{Labels: manifest.Overlay(nil, Labels{Owner: OwnerFor(other)}.asLabels(1))}).Owner
	require.True(t, stored.IsRef(other))
	require.False(t, stored.IsRef(fluxV1))
}
