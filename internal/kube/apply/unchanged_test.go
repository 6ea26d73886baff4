package apply

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

func TestOnlyAnApplyThatWouldChangeNothingIsLeftOut(t *testing.T) {
	const (
		tcp, udp = `'k:{"port":53,"protocol":"TCP"}'`, `'k:{"port":53,"protocol":"UDP"}'`
		one, two = `'k:{"name":"one"}': {.: {}, f:name: {}}`, `'k:{"name":"two"}': {.: {}, f:name: {}}`
	)
	for name, c := range map[string]struct {
		// These are the spec. earlier and live are as wanted unless they are given.
		wanted, earlier, live, owned string
		// entry is the rest of the entry in managedFields.
		entry string
		want  bool
	}{
		"unchanged":                      {wanted: "a: 1", owned: "f:a: {}", want: true},
		"beside defaults":                {wanted: "a: 1", live: "a: 1, b: 2", owned: "f:a: {}", want: true},
		"a null that is owned":           {wanted: "a: 1, b: null", live: "a: 1", owned: "f:a: {}, f:b: {}", want: true},
		"a key with a default":           {wanted: "p: [{port: 53}]", live: "p: [{port: 53, protocol: TCP}]", owned: "f:p: {" + tcp + ": {.: {}, f:port: {}}}", want: true},
		"a set":                          {wanted: "s: [a, b]", owned: `f:s: {'v:"a"': {}, 'v:"b"': {}}`, want: true},
		"a changed value":                {wanted: "a: 2", earlier: "a: 1", live: "a: 1", owned: "f:a: {}"},
		"a value that a webhook changed": {wanted: "a: 1", live: "a: 2", owned: "f:a: {}"},
		"a field that another has taken": {wanted: "a: 1, b: 2", owned: "f:a: {}"},
		"a field to be removed":          {wanted: "a: 1", live: "a: 1, b: 2", owned: "f:a: {}, f:b: {}"},
		"as many fields, but others":     {wanted: "a: 1, c: null", live: "a: 1", owned: "f:a: {}, f:b: {}"},
		"a map that was applied empty":   {wanted: "m: {a: 1}", earlier: "m: {}", owned: "f:m: {}"},
		"more in a whole map":            {wanted: "m: {a: 1}", live: "m: {a: 1, b: 2}", owned: "f:m: {}"},
		"items in another order":         {wanted: "l: [{name: one}, {name: two}]", live: "l: [{name: two}, {name: one}]", owned: "f:l: {" + one + ", " + two + "}"},
		"an item of someone else's":      {wanted: "l: [{name: one}]", live: "l: [{name: one}, {name: two}]", owned: "f:l: {" + one + "}"},
		"an item that occurs twice":      {wanted: "l: [{name: one}, {name: one}]", owned: "f:l: {" + one + ", " + two + "}"},
		"another's item of the port":     {wanted: "p: [{port: 53}]", live: "p: [{port: 53, protocol: UDP}]", owned: "f:p: {" + tcp + ": {f:port: {}}, " + udp + ": {}}"},
		"another manager":                {wanted: "a: 1", owned: "f:a: {}", entry: "manager: other, operation: Apply, apiVersion: v1"},
		"written client-side":            {wanted: "a: 1", owned: "f:a: {}", entry: "manager: helm, operation: Update, apiVersion: v1"},
		"another API version":            {wanted: "a: 1", owned: "f:a: {}", entry: "manager: helm, operation: Apply, apiVersion: v2"},
	} {
		object := func(spec, metadata string) *manifest.Object {
			return objectFrom(t, "---\n{apiVersion: v1, kind: Service, metadata: {name: x, labels: {app: web}, "+metadata+"}, spec: {"+spec+"}}")
		}
		entry := cmp.Or(c.entry, "manager: helm, operation: Apply, apiVersion: v1")
		live := object(cmp.Or(c.live, c.wanted), "managedFields: [{"+entry+", fieldsV1: {f:metadata: {f:labels: {f:app: {}}}, f:spec: {"+c.owned+"}}}]")
		change := Change{Wanted: object(c.wanted, ""), Live: live.Unstructured, Earlier: []*manifest.Object{object(cmp.Or(c.earlier, c.wanted), "")}}
		assert.Equal(t, c.want, change.isAppliedAlready(applyConfiguration(change.Wanted), "helm"), name)

		change.Wanted.SetLabels(map[string]string{"app": "other"})
		assert.False(t, change.isAppliedAlready(applyConfiguration(change.Wanted), "helm"), "%s, with a new label", name)
	}
}
