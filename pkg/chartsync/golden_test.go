package chartsync

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"
)

// The values are what the released version uses. During a rolling update, an old
// and a new pod that named their election differently would both lead.
func TestElectionLeaseNamesAreAsReleased(t *testing.T) {
	databases := labels.SelectorFromSet(labels.Set{"shard": "databases"})
	assert.Equal(t, "helm-operator", electionName("", labels.Everything()))
	assert.Equal(t, "helm-operator-931477fb318a", electionName("shop", labels.Everything()))
	assert.Equal(t, "helm-operator-a04a358fb36b", electionName("", databases))
	assert.Equal(t, "helm-operator-1c44c0db4260", electionName("shop", databases))
	assert.Equal(t, "helm-operator-relay", refreshLeaseName("", labels.Everything()))
}
