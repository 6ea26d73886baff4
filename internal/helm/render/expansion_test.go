package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// nested returns a chart with one subchart on each level. Each level has the same dependencies.
func nested(levels int, dependencies string) *testChart {
	innermost := strings.Repeat("charts/shop/", levels)
	given := files{innermost + "Chart.yaml": chartYAML("shop", ""), innermost + "values.yaml": "all: {size: 1}"}
	for level := range levels {
		given[strings.Repeat("charts/shop/", level)+"Chart.yaml"] = chartYAML("shop", "dependencies:\n"+dependencies)
	}
	return chartOf(given)
}

func TestDependenciesCannotMultiplyAChartWithoutBound(t *testing.T) {
	aliases, imports := "", "- name: shop\n  version: 1.0.0\n  import-values:\n"
	for i := range 10 {
		aliases += fmt.Sprintf("- {name: shop, version: 1.0.0, alias: a%d}\n", i)
		imports += fmt.Sprintf("  - {child: all, parent: all.a%d}\n", i)
	}
	for dependencies, refusal := range map[string]string{aliases: "more than 2000 subcharts", imports: "more than 2000000 values"} {
		_, err := Resolve(Input{Chart: nested(2, dependencies)})
		require.NoError(t, err)
		_, err = Resolve(Input{Chart: nested(9, dependencies)})
		require.ErrorContains(t, err, "chart shop has "+refusal)
	}

	globals := map[string]any{"global": map[string]any{"list": make([]any, 20_000)}}
	_, err := Resolve(Input{Chart: nested(2, aliases), Values: globals})
	require.ErrorContains(t, err, "more than 2000000 values")
}
