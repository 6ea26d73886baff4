package cluster

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestLeasesShareEqualLabelsAndKeepTheirMetadata(t *testing.T) {
	watched := func(kind, what string) (labels uintptr) {
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"claim": kind}, Annotations: map[string]string{"what": what}}}
		want := lease.DeepCopy()
		shareLeaseMetadata(lease)
		assert.Equal(t, want, lease)
		return reflect.ValueOf(lease.Labels).Pointer()
	}
	assert.Equal(t, watched("release", "web"), watched("release", "db"))
	assert.NotEqual(t, watched("release", "web"), watched("chart", "web"))
}
