package version

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHighestGitTag(t *testing.T) {
	tags := []string{"latest", "4812345", "1.2", "1.2.3", "v1.2.10", "2.0.0-rc.1", "v0.1.0+a", "v0.1.0+b"}
	for wanted, want := range map[string]string{
		"": "v1.2.10", "1.2": "v1.2.10", "v1.2.3": "1.2.3", ">=2.0.0-0": "2.0.0-rc.1",
		"0.1.0": "v0.1.0+b", "0.1.0+a": "v0.1.0+a", "0.1.0+c": "", "latest": "", "3": "",
	} {
		got, err := HighestGitTag(tags, wanted)
		require.Equal(t, want, got, wanted)
		require.Equal(t, want == "", err != nil, wanted)
	}
}
