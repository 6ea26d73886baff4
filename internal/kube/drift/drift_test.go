package drift

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/model"
)

func tree(t *testing.T, text string) (decoded map[string]any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &decoded))
	return decoded
}

func TestConcede(t *testing.T) {
	for _, row := range []struct{ wanted, live, pointer, want string }{
		{"{a: {b: 1, c: 1}}", "{a: {b: 2, c: 2}}", "/a/b", "{a: {b: 2, c: 1}}"},
		{"{a: {b: 1, c: 1}}", "{a: {c: 2}}", "/a/b", "{a: {c: 1}}"},
		{"{a: 1}", "{a: 1, x: {z: 2}}", "/x/z", "{a: 1}"},
		{"{l: [{i: 1}, {i: 1}]}", "{l: [{i: 2}, {i: 2, j: 3}]}", "/l/1", "{l: [{i: 1}, {i: 2, j: 3}]}"},
		{"{l: [{name: app, i: 1}]}", "{l: [{name: debug, i: 3}, {name: app, i: 2}]}", "/l/0/i", "{l: [{name: app, i: 2}]}"},
		{"{l: [{name: app, i: 1}]}", "{l: [{name: other, i: 3}]}", "/l/0/i", "{l: [{name: app, i: 1}]}"},
		{"{l: [1, 2]}", "{l: [1]}", "/l/1", "{l: [1]}"},
		{"{l: [1]}", "{l: [2]}", "/l/7", "{l: [1]}"},
		{"{a/b: 1, c~d: 1}", "{a/b: 2, c~d: 2}", "/a~1b", "{a/b: 2, c~d: 1}"},
	} {
		path, err := ParsePath(row.pointer)
		require.NoError(t, err)
		require.Equal(t, row.pointer, path.String())
		wanted := tree(t, row.wanted)
		require.Equal(t, tree(t, row.want), Concede(wanted, tree(t, row.live), path), row)
		require.Equal(t, tree(t, row.wanted), wanted)
	}
}

func TestEditsNameTheirManagers(t *testing.T) {
	live := &unstructured.Unstructured{Object: tree(t, `
metadata:
  managedFields:
    - manager: helm-operator
      time: "2026-01-01T00:00:00Z"
      fieldsV1: {"f:data": {}, "f:pods": {'k:{"name":"a"}': {"f:image": {}}, 'k:{"name":"b"}': {"f:name": {}}}}
    - manager: someone
      time: "2026-01-02T00:00:00Z"
      fieldsV1: {"f:pods": {'k:{"name":"b"}': {"f:image": {}}}}
data: {}
pods: [{name: a, image: rewritten}, {name: b, image: edited}]`)}
	restored := tree(t, "{data: {key: x}, pods: [{name: a, image: i}, {name: b, image: i}]}")
	restored["metadata"] = live.Object["metadata"]
	require.Equal(t, "[/data/key (by perhaps someone) /pods/1/image (by someone)]", fmt.Sprint(Edits(live, Differences(live.Object, restored))))
}

func TestListItemsAreFoundByKeysOrValue(t *testing.T) {
	live := &unstructured.Unstructured{Object: tree(t, `
metadata:
  managedFields:
    - manager: by-keys
      fieldsV1: {"f:ports": {'k:{"port":53,"protocol":"UDP"}': {".": {}, "f:name": {}}}}
    - manager: by-value
      fieldsV1: {"f:finalizers": {'v:"b"': {}}}
    - manager: atomic
      fieldsV1: {"f:args": {}}
    - manager: unreadable
      fieldsV1: {"f:ports": {"k:{": {}}}
ports: [{port: 53, protocol: TCP, name: a}, {port: 53, protocol: UDP, name: b}]
finalizers: [a, b]
args: [a]`)}
	for pointer, manager := range map[string]string{
		"/ports/0/name": "", "/ports/1/name": "by-keys", "/ports/1/port": "", "/ports": "by-keys", "/ports/2": "",
		"/finalizers/0": "", "/finalizers/1": "by-value", "/args/0": "atomic",
	} {
		path, err := ParsePath(pointer)
		require.NoError(t, err)
		require.Equal(t, []Edit{{path, manager}}, Edits(live, []Path{path}), pointer)
	}
}

func TestBadRules(t *testing.T) {
	for _, rule := range []model.IgnoreRule{
		{Paths: []string{"spec.replicas"}}, {Target: &model.Selector{Name: "("}}, {Target: &model.Selector{LabelSelector: "a in"}},
	} {
		_, err := ParseRules([]model.IgnoreRule{{}, rule})
		require.ErrorContains(t, err, "spec.driftDetection.ignore[1]")
	}
}
