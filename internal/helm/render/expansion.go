package render

import (
	"fmt"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

// These are far above what the largest umbrella charts have.
const (
	maxSubcharts = 2000
	maxValues    = 2_000_000
)

// checkExpansion refuses a chart that would grow beyond reason when its dependencies are
// processed. The parent does that too, and no limit on time or memory applies there. Ten
// aliases on each of nine levels take a few KiB, and Helm would make a billion charts of
// them. Entries of import-values multiply values in the same way.
func checkExpansion(c *chart.Chart, in inputs) error {
	if len(c.Dependencies()) == 0 {
		return nil
	}
	globals := countValues(in.Values[chartutil.GlobalKey]) + countValues(in.Defaults[chartutil.GlobalKey])
	size := expansionOf(c, globals)
	switch {
	case size.subcharts > maxSubcharts:
		return fmt.Errorf("chart %s has more than %d subcharts, counting each alias: split it into several releases", c.Name(), maxSubcharts)
	case size.values > maxValues:
		return fmt.Errorf("chart %s has more than %d values, counting each alias and import-values of its subcharts: split it into several releases",
			c.Name(), maxValues)
	}
	return nil
}

// expansion estimates the size of a chart with all its subcharts enabled. Each count
// stops just above its limit.
type expansion struct{ subcharts, values int }

// expansionOf takes the number of global values that the chart gets from above.
func expansionOf(c *chart.Chart, globals int) expansion {
	size := expansion{values: globals + countValues(c.Values)}
	globals += countValues(c.Values[chartutil.GlobalKey])
	aliases, imports := map[string]int{}, map[string]int{}
	for _, dependency := range c.Metadata.Dependencies {
		aliases[dependency.Name]++
		imports[dependency.Name] += len(dependency.ImportValues)
	}
	for _, subchart := range c.Dependencies() {
		each, copies := expansionOf(subchart, globals), max(aliases[subchart.Name()], 1)
		size.subcharts += copies * (1 + each.subcharts)
		// An import copies at most all of the subchart's values.
		size.values += (copies + imports[subchart.Name()]) * each.values
	}
	return expansion{min(size.subcharts, maxSubcharts+1), min(size.values, maxValues+1)}
}

// countValues counts the entries of all maps and lists in a tree.
func countValues(node any) (count int) {
	switch node := node.(type) {
	case map[string]any:
		for _, child := range node {
			count += 1 + countValues(child)
		}
	case []any:
		for _, child := range node {
			count += 1 + countValues(child)
		}
	}
	return count
}
