package depends

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

func TestWalk(t *testing.T) {
	for _, row := range []struct{ edges, all, cycle string }{
		{"", "", ""},
		{"ab bc", "cb", ""},
		{"ab ac bd cd", "dbc", ""},
		{"aa", "", "n/a -> n/a"},
		{"ab bc ca", "cb", "n/a -> n/b -> n/c -> n/a"},
		{"ab bc cb ad", "cbd", "n/b -> n/c -> n/b"},
	} {
		lookup := func(key types.NamespacedName) *v1.HelmRelease {
			hr := &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
			for edge := range strings.FieldsSeq(row.edges) {
				if edge[:1] == key.Name {
					hr.Spec.DependsOn = append(hr.Spec.DependsOn, v1.ObjectReference{Name: edge[1:]})
				}
			}
			return hr
		}
		all, cycle := Walk(lookup(types.NamespacedName{Namespace: "n", Name: "a"}), lookup)
		var names string
		for _, key := range all {
			names += key.Name
		}
		require.Equal(t, row.all, names, row.edges)
		require.Equal(t, row.cycle, cycle.String(), row.edges)
	}
}
