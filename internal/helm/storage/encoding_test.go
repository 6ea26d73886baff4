package storage

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

func TestRecordThatFitsOnlyAtTheBestCompression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for text.Len() < 100<<10 {
		fmt.Fprintf(&text, "  setting-%d: a-value-of-some-length-%d\n", random.IntN(300), random.IntN(300))
	}
	release := &Release{Manifest: text.String(), Info: Info{Status: Deployed}, Chart: &chart.Chart{Metadata: &chart.Metadata{}}}
	fast, err := compress(manifest.EncodeJSON(release), newCompressor(1))
	require.NoError(t, err)

	encoded, err := encodeWithin(release, len(fast)-1)
	require.NoError(t, err)
	require.Less(t, len(encoded), len(fast))
	decoded, err := decodeRecord(encoded)
	require.NoError(t, err)
	require.True(t, decoded.Manifest == release.Manifest)

	_, err = encodeWithin(release, len(encoded)-1)
	require.ErrorContains(t, err, "its largest parts are the rendered manifest (100 KiB)")
}

func TestRecordsOfBothHelmsSurviveARewrite(t *testing.T) {
	const hook = `{"name": "migrate", "kind": "Job", "path": "web/templates/job.yaml", "manifest": "kind: Job", "events": ["pre-upgrade"], "weight": -1,
		"delete_policies": ["hook-failed"], "output_log_policies": ["hook-failed"], "last_run": %s}`
	const record = `{"name": "web", "version": 3, "namespace": "shop", "manifest": "kind: Pod", "config": {"a": 1}, "hooks": [%s], %s
		"chart": {"metadata": {"name": "web"}, "lock": null, "templates": null, "values": null, "schema": null, "files": null},
		"info": {"first_deployed": "2026-01-01T00:00:00.5Z", "last_deployed": "2026-01-02T00:00:00Z", "description": "Rollback to 1", "notes": "Hello", %s "status": "deployed"}}`
	rewritten := func(plain string) string {
		release, err := decodeRecord(base64.StdEncoding.AppendEncode(nil, []byte(plain)))
		require.NoError(t, err)
		return string(manifest.EncodeJSON(release))
	}
	notRun := fmt.Sprintf(hook, `{"phase": ""}`)
	helm4 := fmt.Sprintf(record, notRun, `"apply_method": "ssa",`, `"rollback_revision": 1,`)
	require.JSONEq(t, helm4, rewritten(helm4))

	helm3 := fmt.Sprintf(record, fmt.Sprintf(hook, `{"started_at": "", "completed_at": "", "phase": ""}`), "", `"deleted": "",`)
	var before, after helmrelease.Release
	require.NoError(t, json.Unmarshal([]byte(helm3), &before))
	require.NoError(t, json.Unmarshal([]byte(rewritten(helm3)), &after))
	require.Equal(t, before, after)
}
