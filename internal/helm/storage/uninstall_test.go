package storage

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

func TestUninstallGoesInHelmsOrderAndSparesWhatHasAPolicy(t *testing.T) {
	var text string
	for _, each := range [][2]string{{"Namespace", ""}, {"Secret", "keep"}, {"ConfigMap", "misspelt"}, {"Service", ""}, {"Pod", ""}} {
		annotations := manifest.EncodeJSON(manifest.Overlay(nil, map[string]string{manifest.ResourcePolicyAnnotation: each[1]}))
		text += fmt.Sprintf("---\napiVersion: v1\nkind: %s\nmetadata: {name: x, annotations: %s}\n", each[0], annotations)
	}
	doomed, err := ToUninstall(text)
	require.NoError(t, err)
	documents, err := manifest.Parse(t.Context(), doomed)
	require.NoError(t, err)
	var kinds []string
	for _, document := range documents {
		kinds = append(kinds, document.GetKind())
	}
	require.Equal(t, []string{"Service", "Pod", "Namespace"}, kinds)
}
