package fluxv1

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

func TestAPassStartsFromNothingOlderThanTheLastWrite(t *testing.T) {
	at := func(version string) *v1.HelmRelease {
		return &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{ResourceVersion: version}}
	}
	writes, ref := newOwnWrites(), model.Ref{Name: "web"}
	expect := func(watched, version string, certain bool) {
		t.Helper()
		newest, isCertain := writes.newest(ref, newObject(at(watched)))
		require.Equal(t, version, newest.def.ResourceVersion)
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
