package helmreleases

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestAPassStartsFromNothingOlderThanTheLastWrite(t *testing.T) {
	at := func(version string) *object {
		return &object{helmRelease: &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: version}}}
	}
	writes, ref := newOwnWrites(), model.Ref{Name: "web"}
	expect := func(watched, version string, certain bool) {
		t.Helper()
		newest, isCertain := writes.newest(ref, func(model.Ref) *object {
			require.False(t, writes.mu.TryLock(), "no result may be dropped while the watch is read")
			return at(watched)
		})
		require.Equal(t, version, newest.GetResourceVersion())
		require.Equal(t, certain, isCertain)
	}
	expect("9", "9", true)
	writes.record(ref, at("10"))
	expect("9", "10", true)
	expect("11", "11", true)
	require.Empty(t, writes.results, "the copy goes once the watch has caught up")

	writes.record(ref, nil)
	expect("12", "12", false)
	writes.record(ref, at("12"))
	expect("12", "12", true)
}
