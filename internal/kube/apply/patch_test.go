package apply

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

func objectFrom(t *testing.T, text string) *manifest.Object {
	t.Helper()
	documents, err := manifest.Parse(t.Context(), text)
	require.NoError(t, err)
	return &manifest.Object{Unstructured: documents[0]}
}

// patched returns what an upgrade makes of one field of a live object. Each text is
// that field, in an object of the given head.
func patched(t *testing.T, head string, earlier []string, wanted, live string) string {
	t.Helper()
	form := func(body string) *manifest.Object {
		return objectFrom(t, "---\n{"+head+", metadata: {name: x, uid: u}, "+body+"}")
	}
	change := Change{Wanted: form(wanted), Live: form(live).Unstructured}
	for _, body := range earlier {
		change.Earlier = append(change.Earlier, form(body))
	}
	current, err := change.Predict()
	require.NoError(t, err)
	manifest.FoldStringData(current)
	for _, field := range []string{"apiVersion", "kind", "metadata"} {
		delete(current.Object, field)
	}
	return string(manifest.EncodeJSON(current.Object))
}

func TestPatches(t *testing.T) {
	const (
		widget  = "apiVersion: example.com/v1, kind: Widget"
		service = "apiVersion: v1, kind: Service"
		secret  = "apiVersion: v1, kind: Secret"
		pod     = "apiVersion: v1, kind: Pod"
		twins   = "ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]"
	)
	for name, test := range map[string]struct {
		head               string
		earlier            []string
		wanted, live, want string
	}{
		"blanks stay filled": {widget, []string{"a: '', b: [], c: {}, d: null, e: 0, f: Cg==, size: 1"}, "a: '', b: [], c: {}, d: null, e: 0, f: Cg==, size: 2",
			"a: x, b: [x], c: {k: x}, d: x, e: 3, f: eA==, size: 1", "a: x, b: [x], c: {k: x}, d: x, e: 3, f: eA==, size: 2"},
		"a blank in a list stays filled":    {widget, []string{"l: [{id: a, ca: ''}]"}, "l: [{id: a, ca: ''}]", "l: [{id: a, ca: x, more: 1}, {id: b}]", "l: [{id: a, ca: x, more: 1}, {id: b}]"},
		"a field that the chart blanks":     {widget, []string{"a: set"}, "a: ''", "a: set", "a: ''"},
		"a field that a failed attempt set": {widget, []string{"a: bad", "a: ''"}, "a: ''", "a: bad", "a: ''"},
		"an item that the chart drops":      {widget, []string{"l: [a, b]"}, "l: [a]", "l: [a, b]", "l: [a]"},
		"an edit of what the chart sets":    {widget, []string{"a: set, l: [a]"}, "a: set, l: [a]", "a: edited, l: [b]", "a: set, l: [a]"},
		"a list in another order":           {widget, []string{"l: [deny, allow]"}, "l: [deny, allow]", "l: [allow, deny]", "l: [deny, allow]"},
		"an item that lost its twin":        {widget, []string{"l: [a, a]"}, "l: [a, a]", "l: [a]", "l: [a, a]"},
		"a key dropped from stringData":     {secret, []string{"stringData: {a: x, b: x}"}, "stringData: {a: x}", "data: {a: eA==, b: eA==, theirs: eA==}", "data: {a: eA==, theirs: eA==}"},
		"all of stringData dropped":         {secret, []string{"stringData: {a: x}"}, "type: Opaque", "data: {a: eA==, theirs: eA==}", "type: Opaque, data: {theirs: eA==}"},
		"a key that moves to data":          {secret, []string{"stringData: {a: x}"}, "data: {a: eQ==}", "data: {a: eA==}", "data: {a: eQ==}"},
		"a key that moves to stringData":    {secret, []string{"data: {a: eA==}"}, "stringData: {a: x}", "data: {a: eA==}", "data: {a: eA==}"},
		"a key that a failed attempt added": {secret, []string{"stringData: {a: x, b: x}", "stringData: {a: x}"}, "stringData: {a: x}", "data: {a: eA==, b: eA==}", "data: {a: eA==}"},
		"one of twin ports dropped": {service, []string{"spec: {ports: [{port: 53}, {port: 53, protocol: UDP}]}"}, "spec: {ports: [{port: 53, protocol: UDP}]}",
			"spec: {ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP, nodePort: 30053}]}", "spec: {ports: [{port: 53, protocol: UDP, nodePort: 30053}]}"},
		"a twin port added": {service, []string{"spec: {ports: [{port: 53}]}"}, "spec: {ports: [{port: 53}, {port: 53, protocol: UDP}]}",
			"spec: {ports: [{port: 53, protocol: TCP}]}", "spec: {ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]}"},
		"others' fields beside twin ports": {pod, []string{"spec: {containers: [{name: c, image: a, " + twins + "}]}"}, "spec: {containers: [{name: c, image: b, " + twins + "}]}",
			"spec: {containers: [{name: c, image: a, env: [{name: E}], " + twins + "}, {name: sidecar}]}", "spec: {containers: [{name: c, image: b, env: [{name: E}], " + twins + "}, {name: sidecar}]}"},
		"others' fields beside an unknown one": {pod, []string{"spec: {containers: [{name: c, future: {a: 1}}]}"}, "spec: {containers: [{name: c, future: {a: 2}}]}",
			"spec: {containers: [{name: c, future: {a: 1}, env: [{name: E}]}]}", "spec: {containers: [{name: c, future: {a: 2}, env: [{name: E}]}]}"},
	} {
		want, err := yaml.YAMLToJSON([]byte("{" + test.want + "}"))
		require.NoError(t, err, name)
		require.JSONEq(t, string(want), patched(t, test.head, test.earlier, test.wanted, test.live), name)
	}
}
