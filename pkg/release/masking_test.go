package release

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

func treeOfYAML(t *testing.T, text string) (tree map[string]any) {
	require.NoError(t, yaml.Unmarshal([]byte(text), &tree))
	return tree
}

func TestDiffStaysReadableAndShowsNoSecret(t *testing.T) {
	ctx := redact.Attach(t.Context())
	redact.From(ctx).AddSensitive(treeOfYAML(t, "{key: replicas, apiKey: changeme, tolerations: [{key: dedicated}]}"))
	diff := diffObjects(ctx, nil, &unstructured.Unstructured{Object: treeOfYAML(t, `{kind: Thing, metadata: {name: web-replicas}, spec: {
		replicas: 2, args: [--login=changeme], tolerations: [{key: dedicated}], env: [{name: CACHE_KEY, value: replicas}]}}`)})
	for _, line := range []string{"name: web-replicas", "replicas: 2", "key: dedicated", "--login=***", "value: '***'"} {
		require.Contains(t, diff, line)
	}
}

func TestOnlyTheSecretsInAListAreMarked(t *testing.T) {
	values, secrets := treeOfYAML(t, "env: [{name: REGION, value: europe}, {name: API_TOKEN, value: changeme}]"), &redact.Secrets{}
	secrets.AddSensitive(values)
	require.Equal(t, "/env/1/value", secretPaths(secrets, values))
}

func TestWordThatARecordMarksIsReadableWhileTheSpecStatesIt(t *testing.T) {
	const inline = `{"tolerations": [{"key": "dedicated"}]}`
	ctx, stored := redact.Attach(t.Context()), treeOfYAML(t, inline)
	stored["login"] = "from-a-secret"
	release := &target{
		hr:      &model.Def{InlineValues: []byte(inline)},
		history: history{{version: 1, stamp: stamp{digest: "d", secrets: "/login\n/tolerations"}}},
	}
	release.rememberStored(ctx, 1, stored)
	require.Equal(t, "dedicated ***", redact.From(ctx).Scrub("dedicated from-a-secret"))
}
