package drift

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestWhatOverriddenManagersHaveAdded(t *testing.T) {
	const object = `
metadata:
  managedFields:
    - {manager: helm-controller, operation: Apply, fieldsV1: {"f:spec": {"f:shared": {}, "f:env": {'k:{"name":"a"}': {".": {}, "f:name": {}}}}}}
    - {manager: autoscaler, operation: Update, fieldsV1: {"f:spec": {"f:notes": {"f:theirs": {}}}}}
    - {manager: kubectl, operation: Update, subresource: scale, fieldsV1: {"f:spec": {"f:replicas": {}}}}
    - manager: kubectl-edit
      operation: Update
      fieldsV1:
        "f:spec":
          "f:added": {}
          "f:shared": {}
          "f:stated": {}
          "f:notes": {".": {}, "f:mine": {}}
          "f:env": {'k:{"name":"a"}': {"f:value": {}}, 'k:{"name":"b"}': {".": {}, "f:name": {}}}
          "f:ports": {'k:{"port":"web","protocol":"TCP"}': {".": {}, "f:port": {}}}
spec: {added: x, shared: x, stated: x, replicas: x, notes: {mine: x, theirs: x}, env: [{name: a, value: x}, {name: b}], ports: [{port: web, protocol: TCP}]}
`
	const untouched = "shared: x, stated: x, replicas: x, ports: [{port: web, protocol: TCP}]"
	const all = "added: x, notes: {mine: x, theirs: x}, env: [{name: a, value: x}, {name: b}]"
	stated := tree(t, "spec: {stated: z, env: [{name: a}], ports: [{port: web}]}")
	for name, c := range map[string]struct {
		managers []string
		ignored  []Path
		want     string
	}{
		"by the start of a name": {managers: []string{"kubectl"}, want: "notes: {theirs: x}, env: [{name: a}]"},
		"ignored":                {managers: []string{"kubectl"}, ignored: []Path{{"spec", "env"}, {"spec", "added"}}, want: "added: x, notes: {theirs: x}, env: [{name: a, value: x}, {name: b}]"},
		"with the other manager": {managers: []string{"kubectl", "autoscaler"}, want: "env: [{name: a}]"},
		"nobody":                 {managers: []string{"", "edit"}, want: all},
		"never Helm":             {managers: []string{"helm"}, want: all},
	} {
		live := &unstructured.Unstructured{Object: tree(t, object)}
		assert.Equal(t, tree(t, "{"+untouched+", "+c.want+"}"), withoutAdded(live, stated, c.managers, c.ignored)["spec"], name)
		assert.Equal(t, tree(t, object), live.Object, name)
	}
}
