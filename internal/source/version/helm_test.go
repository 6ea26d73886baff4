package version

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/repo"
)

// The lists are of every length up to 60, since Go sorts short ones another way.
func TestBuildsAreOrderedAsByHelm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for length := 1; length <= 60; length++ {
		listed, index := []string{}, repo.NewIndexFile()
		for _, build := range random.Perm(length) {
			version := fmt.Sprintf("1.%d.0+%d", build%3, build)
			listed = append(listed, version)
			index.Entries["web"] = append(index.Entries["web"], &repo.ChartVersion{Metadata: &chart.Metadata{Version: version}})
		}
		index.SortEntries()
		for _, wanted := range []string{"", "1.x", "1.0.0", "1.0.0+0"} {
			helms, err := index.Get("web", wanted)
			require.NoError(t, err)
			for _, pick := range []func([]string, string) (string, error){Highest, HighestTag} {
				ours, err := pick(listed, wanted)
				require.NoError(t, err)
				require.Equal(t, helms.Version, ours, "%q in %v", wanted, listed)
			}
		}
	}
}
