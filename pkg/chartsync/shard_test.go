package chartsync

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
)

// Two versions that named an election differently would both lead.
func TestElectionNamesAreStable(t *testing.T) {
	name := func(namespace, selector string) string {
		parsed, err := labels.Parse(selector)
		require.NoError(t, err)
		return electionName(namespace, parsed)
	}
	require.Equal(t, "helm-operator", name("", ""))
	require.Equal(t, "helm-operator-bd107c1adee5", name("", "shard=a"))
	require.Equal(t, name("", "tier=web,shard in (b, a)"), name("", "shard in (a,b), tier = web"))
	require.NotEqual(t, name("red", ""), name("blue", ""))
}
