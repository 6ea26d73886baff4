package manifest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPodSelectorNeverMatchesAllPods(t *testing.T) {
	for document, want := range map[string]string{
		"apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {app: web}}}":                             "app=web",
		"apiVersion: batch/v1, kind: Job, spec: {selector: {matchExpressions: [{key: run, operator: In, values: [a]}]}}": "run in (a)",
		"apiVersion: v1, kind: Service, spec: {selector: {app: web}}":                                                    "app=web",
		"apiVersion: v1, kind: Service, spec: {}":                                                                        "",
		"apiVersion: apps/v1, kind: Deployment, spec: {selector: {}}":                                                    "",
		"apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {selector: {matchLabels: {app: web}}}":                  "",
	} {
		documents, err := Parse(t.Context(), "---\n{"+document+"}")
		require.NoError(t, err)
		selector, ok := PodSelector(&Object{Unstructured: documents[0]})
		require.Equal(t, want != "", ok, document)
		if ok {
			require.Equal(t, want, selector.String())
		}
	}
}
