package diff

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func objectOfYAML(t *testing.T, text string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: treeOfYAML(t, text)}
}

func TestEffectsOfAChange(t *testing.T) {
	const workload = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {helm.sh/chart: %s}}, spec: {%s, template: {
		metadata: {annotations: {checksum/config: %s}}, spec: {containers: [%s]}}}}`
	const main, selector = "{name: main, image: 'web:1'}", "selector: {matchLabels: {chart: a}}"
	before := objectOfYAML(t, fmt.Sprintf(workload, "a", selector, "a", main))
	for name, test := range map[string]struct{ after, want string }{
		"a version label":     {fmt.Sprintf(workload, "b", selector, "a", main), "1 [] [] false"},
		"a checksum restarts": {fmt.Sprintf(workload, "b", selector, "b", main), "2 [] [] true"},
		"a selector is shown": {fmt.Sprintf(workload, "a", "selector: {matchLabels: {chart: b}}", "a", main), "0 [.spec.selector.matchLabels.chart] [] false"},
		"paused":              {fmt.Sprintf(workload, "a", selector+", paused: true", "b", main), "1 [.spec.paused] [] false"},
		"a container in front": {
			fmt.Sprintf(workload, "a", selector, "a", "{name: proxy, image: 'proxy:2'}, "+main),
			"0 [.spec.template.spec.containers[proxy].image .spec.template.spec.containers[proxy].name] [{ proxy:2}] true",
		},
	} {
		got := EffectsOf(t.Context(), before, objectOfYAML(t, test.after))
		require.Equal(t, test.want, fmt.Sprint(got.FoldedFields, got.Fields, got.Images, got.RestartsPods), name)
		require.NotContains(t, got.Folded, "+    helm.sh/chart", name)
	}
}

func TestRandomFieldsAreNoChangeAndHideNone(t *testing.T) {
	for name, test := range map[string]struct {
		// renders are the two before the change, and the two after it.
		renders [4]string
		differs bool
	}{
		"random":                    {[4]string{"k3Jx", "k9Qx", "aaZ1", "bb72"}, false},
		"with padding":              {[4]string{"key: YWJ=", "key: Y2Q=", "key: ZGU=", "key: ZmU="}, false},
		"a change beside it":        {[4]string{"-t=abc -v=1", "-t=xyz -v=1", "-t=def -v=2", "-t=uvw -v=2"}, true},
		"a change between two":      {[4]string{`a1\nv=1\nb1`, `c2\nv=1\nd2`, `e3\nv=2\nf3`, `g4\nv=2\nh4`}, true},
		"no longer random":          {[4]string{"abc", "xyz", "fixed", "fixed"}, true},
		"the clock moves on once":   {[4]string{"10:00:01", "10:00:02", "10:00:02", "10:00:02"}, false},
		"the clock moves on late":   {[4]string{"10:00:01", "10:00:01", "10:00:01", "10:00:02"}, false},
		"the minute changes on one": {[4]string{"at 10:00:58 UTC", "at 10:00:59 UTC", "at 10:01:59 UTC", "at 10:02:00 UTC"}, false},
		"a plain change":            {[4]string{"a", "a", "b", "b"}, true},
	} {
		for _, form := range []string{`{apiVersion: v1, kind: ConfigMap, data: {a: "%s"}}`, `{apiVersion: v1, kind: Secret, stringData: {a: "%s"}}`} {
			var objects [4]*unstructured.Unstructured
			for i, text := range test.renders {
				objects[i] = objectOfYAML(t, fmt.Sprintf(form, text))
			}
			before, after := WithoutRandom(Sample{objects[0], objects[1]}, Sample{objects[2], objects[3]})
			require.Equal(t, test.differs, Objects(t.Context(), before, after) != "", "%s: %v %v", name, before, after)
		}
	}
}
