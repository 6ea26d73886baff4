package logging

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/klog/v2"
)

func TestLibrariesLogThroughTheOneLoggerWithoutValues(t *testing.T) {
	var out strings.Builder
	logger, err := New(&out, "json")
	require.NoError(t, err)
	CaptureLibraries(logger)

	table := func() map[string]any { return map[string]any{"db": map[string]any{"password": "hunter2"}} }
	chartutil.CoalesceTables(table(), map[string]any{"db": "hunter2"})
	chartutil.CoalesceTables(map[string]any{"db": "hunter2"}, table())
	klog.Info("dialling https://user:hunter2@example.com")

	require.Equal(t, 2, strings.Count(out.String(), `"component":"helm"`))
	require.Equal(t, 1, strings.Count(out.String(), `"component":"client-go"`))
	require.NotContains(t, out.String(), "hunter2")
}
