package apply

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

func TestOnlyAWellFormedSecretHasItsStringDataFolded(t *testing.T) {
	for stated, want := range map[string]string{
		"stringData: {a: x, b: null}":      `{"data": {"a": "eA==", "b": ""}}`,
		"stringData: {a: x, pin: 1234}":    `{"stringData": {"a": "x", "pin": 1234}}`,
		"stringData: {a: x}, data: broken": `{"stringData": {"a": "x"}, "data": "broken"}`,
	} {
		sent := applyConfiguration(objectFrom(t, "---\n{apiVersion: v1, kind: Secret, "+stated+"}")).Object
		maps.DeleteFunc(sent, func(key string, _ any) bool { return key != "data" && key != "stringData" })
		require.JSONEq(t, want, string(manifest.EncodeJSON(sent)), stated)
	}
}

func TestFalseAndZeroAreNoBlanksServerSide(t *testing.T) {
	widget := func(spec string) *manifest.Object {
		return objectFrom(t, "---\n{apiVersion: example.com/v1, kind: Widget, spec: {"+spec+"}}")
	}
	wanted := widget("insecure: false, replicas: 0, ca: '', rules: [deny, allow]")
	change := Change{Wanted: wanted, Earlier: []*manifest.Object{wanted}, Live: widget("insecure: true, replicas: 3, ca: filled, rules: [allow, deny]").Unstructured}
	require.Equal(t, widget("insecure: false, replicas: 0, ca: filled, rules: [deny, allow]").Object, change.wantedWithBlanksFilled(serverSideBlanks).Object)
}
