package release

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

func storedWith(t *testing.T, version int, action model.Action, defaults, values, text string) storage.Stored {
	return storage.Stored{Revision: storage.Revision{Version: version, Labels: storage.Labels{Action: action}}, Release: &storage.Release{
		Chart: &storage.Chart{Values: treeOfYAML(t, defaults)}, Values: treeOfYAML(t, values),
		Manifest: fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {text: %q}}", text),
	}}
}

func TestAComparisonMasksTheChartsOwnPassword(t *testing.T) {
	comparison, err := Compare(t.Context(), &model.Def{}, []storage.Stored{
		storedWith(t, 1, model.Install, "auth: {password: first-9f2k}", "", "login admin/first-9f2k"),
		storedWith(t, 2, model.Upgrade, "auth: {password: second-7h1x}", "", "login admin/second-7h1x"),
	}, 1, 2)
	require.NoError(t, err)
	require.Contains(t, comparison.Objects[0].Diff, "login admin/***")
	require.NotRegexp(t, "9f2k|7h1x", comparison.Objects[0].Diff)
}

func TestAComparisonMasksWhatARecordNoLongerMarksAsSecret(t *testing.T) {
	records := []storage.Stored{
		storedWith(t, 1, model.Install, "", "{db: {dsn: from-a-secret, host: old-host}}", "from-a-secret"),
		storedWith(t, 2, "", "", "{db: {dsn: from-a-secret, host: old-host}, tag: set-by-hand}", "from-a-secret"),
		storedWith(t, 3, model.Upgrade, "", "{db: {host: new-host}}", ""),
	}
	for from, shown := range map[int]string{1: "old-host", 2: "set-by-hand"} {
		comparison, err := Compare(t.Context(), &model.Def{InlineValues: []byte(`{"db": {"host": "new-host"}}`)}, records, from, 3)
		require.NoError(t, err)
		require.Contains(t, comparison.Values, shown)
		require.NotContains(t, comparison.Values+comparison.Objects[0].Diff, "from-a-secret")
	}
}
