package fluxv2

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestWhatApplyingAFileLeaves(t *testing.T) {
	parse := func(metadata, spec string) *HelmRelease {
		hr := &HelmRelease{}
		require.NoError(t, yaml.Unmarshal([]byte("{metadata: {name: web, generation: 1, "+metadata+"}, spec: {interval: 1h, "+spec+"}}"), hr))
		return hr
	}
	const (
		gates       = "helm.fluxcd.io/approval: Manual, helm.fluxcd.io/approve: abc"
		byHand      = "annotations: {" + gates + "}"
		byKustomize = byHand + `, managedFields: [{operation: Apply, fieldsV1: {"f:metadata": {"f:annotations": {"f:helm.fluxcd.io/approval": {}}}}}]`
		byKubectl   = "annotations: {" + gates + `, kubectl.kubernetes.io/last-applied-configuration: ` +
			`'{"metadata": {"name": "web", "annotations": {"helm.fluxcd.io/approval": "Manual"}}, "spec": {"interval": "1h"}}'}`
	)
	for _, row := range []struct {
		name, stored, file, spec string
		manual                   bool
		generation               int64
	}{
		{"a gate that was set by hand stays", byHand, "", "", true, 1},
		{"the file's gate wins", byHand, "annotations: {helm.fluxcd.io/approval: Automatic}", "", false, 1},
		{"a gate that was applied server-side goes", byKustomize, "", "maxHistory: 2", false, 2},
		{"a gate that kubectl applied goes", byKubectl, "", "maxHistory: 2", false, 2},
	} {
		def := DefOf(afterApply(parse(row.stored, "suspend: true"), parse(row.file, row.spec)), Settings{})
		require.Equal(t, row.manual, def.ManualApproval, row.name)
		require.Equal(t, row.generation, def.Generation, row.name)
		require.Equal(t, "abc", def.ApprovedPlan, row.name)
		require.True(t, def.Suspend, row.name)
	}

	stored := parse("", "chart: {spec: {chart: web, version: '*', reconcileStrategy: ChartVersion, verify: {provider: cosign}}}")
	require.Equal(t, stored.Spec, afterApply(stored, parse("", "chart: {spec: {chart: web, verify: {}}}")).Spec, "a default is no change")
}
