package gate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestWalkDependencies(t *testing.T) {
	for _, row := range []struct{ edges, all, cycle string }{
		{"", "", ""},
		{"ab bc", "cb", ""},
		{"ab ac bd cd", "dbc", ""},
		{"aa", "", "n/a -> n/a"},
		{"ab bc ca", "cb", "n/a -> n/b -> n/c -> n/a"},
		{"ab bc cb ad", "cbd", "n/b -> n/c -> n/b"},
	} {
		lookup := func(key model.Ref) *model.Def {
			hr := &model.Def{Ref: key}
			for edge := range strings.FieldsSeq(row.edges) {
				if edge[:1] == key.Name {
					hr.DependsOn = append(hr.DependsOn, model.Ref{Namespace: "n", Name: edge[1:]})
				}
			}
			return hr
		}
		all, cycle := WalkDependencies(lookup(model.Ref{Namespace: "n", Name: "a"}), lookup)
		var names string
		for _, key := range all {
			names += key.Name
		}
		require.Equal(t, row.all, names, row.edges)
		require.Equal(t, row.cycle, cycle.String(), row.edges)
	}
}
