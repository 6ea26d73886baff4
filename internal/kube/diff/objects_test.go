package diff

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/base/redact"
)

func treeOfYAML(t *testing.T, text string) (tree map[string]any) {
	require.NoError(t, yaml.Unmarshal([]byte(text), &tree))
	return tree
}

func TestDiffStaysReadableAndShowsNoSecret(t *testing.T) {
	ctx := redact.Attach(t.Context())
	redact.From(ctx).AddSensitive(treeOfYAML(t, "{key: replicas, apiKey: changeme, tolerations: [{key: dedicated}]}"))
	diff := Objects(ctx, nil, &unstructured.Unstructured{Object: treeOfYAML(t, `{kind: Thing, metadata: {name: web-replicas}, spec: {
		replicas: 2, args: [--login=changeme], tolerations: [{key: dedicated}], env: [{name: CACHE_KEY, value: replicas}]}}`)})
	for _, line := range []string{"name: web-replicas", "replicas: 2", "key: dedicated", "--login=***", "value: '***'"} {
		require.Contains(t, diff, line)
	}
}
