package release

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

func treeOfYAML(t *testing.T, text string) (tree map[string]any) {
	require.NoError(t, yaml.Unmarshal([]byte(text), &tree))
	return tree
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
		def:   &model.Def{InlineValues: []byte(inline)},
		store: &storage.Store{History: storage.History{{Version: 1, Labels: storage.Labels{Digest: "d", SecretPaths: "/login\n/tolerations"}}}},
	}
	release.maskStoredValues(ctx, 1, stored)
	require.Equal(t, "dedicated ***", redact.From(ctx).Scrub("dedicated from-a-secret"))
}
