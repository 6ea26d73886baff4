package apply

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

func TestInheritedFields(t *testing.T) {
	entry := func(manager, operation, fields string, more ...string) string {
		return fmt.Sprintf("{manager: %s, operation: %s, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {%s}, %s}", manager, operation, fields, strings.Join(more, ","))
	}
	const a, b, port = "f:data: {f:a: {}}", "f:data: {f:b: {}}", `'k:{"port":53,"protocol":"TCP"}'`
	for name, c := range map[string]struct {
		earlier, live []string
		wanted        string
		// want is nil if nothing moves.
		want []string
	}{
		"already applied": {earlier: []string{"data: {a: x}"}, live: []string{entry("helm", "Apply", a), entry("someone", "Update", b)}},
		"no managers":     {earlier: []string{"data: {a: x}"}},
		"the status":      {earlier: []string{"data: {a: x}"}, live: []string{entry("helm-operator", "Update", a, "subresource: status")}},
		"from Helm 3, beside someone else": {
			earlier: []string{"data: {a: x, b: x}"}, live: []string{entry("helm", "Update", a), entry("someone", "Update", b)},
			want: []string{entry("someone", "Update", b), entry("helm", "Apply", a)},
		},
		"from a failed attempt, in another API version": {
			earlier: []string{"data: {b: x}", "data: {a: x}"},
			live:    []string{strings.Replace(entry("helm-operator", "Update", b), "v1", "v2", 1), entry("helm", "Apply", a)},
			want:    []string{entry("helm", "Apply", "f:data: {f:a: {}, f:b: {}}")},
		},
		"from an object that had no managers": {
			earlier: []string{"data: {a: x}"}, live: []string{entry("helm", "Apply", ""), entry(beforeFirstApply, "Update", "f:data: {f:a: {}, f:b: {}}")},
			want: []string{entry("helm", "Apply", a)},
		},
		"not the defaults": {
			earlier: []string{"ports: [{port: 53}], type: null"},
			live:    []string{entry("helm-operator", "Update", "f:type: {}, f:ports: {"+port+": {.: {}, f:port: {}, f:targetPort: {}}}")},
			want:    []string{entry("helm", "Apply", "f:ports: {"+port+": {.: {}, f:port: {}}}")},
		},
		"only the stated items of a list": {
			earlier: []string{"ports: [{port: 53, protocol: UDP}], names: [ours]"},
			live:    []string{entry("helm-operator", "Update", `f:names: {'v:"ours"': {}, 'v:"theirs"': {}}, f:ports: {`+port+": {}}")},
			want:    []string{entry("helm", "Apply", `f:names: {'v:"ours"': {}}`)},
		},
		"stringData that was written client-side": {
			earlier: []string{"stringData: {a: x}"}, wanted: "stringData: {a: x}", live: []string{entry("helm", "Update", a)},
			want: []string{entry("helm", "Apply", a)},
		},
		"stringData that the CLI applied, and the chart drops": {
			earlier: []string{"stringData: {a: x}"}, live: []string{entry("helm", "Apply", "f:stringData: {f:a: {}}")},
			want: []string{entry("helm", "Apply", a+", f:stringData: {f:a: {}}")},
		},
	} {
		secret := func(body string, entries ...string) *manifest.Object {
			return objectFrom(t, "---\n{apiVersion: v1, kind: Secret, metadata: {name: x, managedFields: ["+strings.Join(entries, ",")+"]}, "+body+"}")
		}
		change := Change{Wanted: secret(c.wanted), Live: secret("", c.live...).Unstructured}
		for _, body := range c.earlier {
			change.Earlier = append(change.Earlier, secret(body))
		}
		got, err := change.inheritedEntries("helm")
		require.NoError(t, err, name)
		if c.want == nil {
			assert.Nil(t, got, name)
		} else {
			assert.JSONEq(t, string(manifest.EncodeJSON(secret("", c.want...).GetManagedFields())), string(manifest.EncodeJSON(got)), name)
		}
	}
}

func TestApplyConfiguration(t *testing.T) {
	exported := objectFrom(t, "---\n{apiVersion: v1, kind: Secret, metadata: {name: x, uid: u, resourceVersion: '7', managedFields: [{manager: m}]}, stringData: {a: x}}")
	assert.JSONEq(t, `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "x"}, "data": {"a": "eA=="}}`, string(manifest.EncodeJSON(applyConfiguration(exported).Object)))
	assert.Contains(t, exported.Object, "stringData", "the manifest's object is not changed")
}
