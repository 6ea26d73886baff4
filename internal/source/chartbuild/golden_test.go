package chartbuild

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// The value is what the released version computes. With another, upgrading the
// operator would upgrade every release.
func TestChartDigestIsAsReleased(t *testing.T) {
	assembled, err := newChart([]File{
		{Name: "values.yaml", Data: []byte("greeting: grüß dich\r\n")},
		{Name: "templates/empty.yaml"},
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: parent, version: 1.0.0}")},
		{Name: "charts/child/Chart.yaml", Data: []byte("{apiVersion: v2, name: child, version: 0.1.0}")},
		{Name: "files/logo", Data: []byte{0, 0xff, 1}},
	}, "")
	require.NoError(t, err)
	require.Equal(t, "75011624cc11d04ac176271d2427fad90d14215e87c7ca699a14ee042349771e", assembled.Digest())
}
