package storage

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// testdata/snapshots.json has what helm-controller 1.6.2 stored for the tests' sample chart: each
// record, without the chart's files, and the digests in its snapshot. These values never change.
// Between them the records have hooks, a test that has run, an OCI digest, a failure, and values of every type.
func TestSnapshotsHaveHelmControllersDigests(t *testing.T) {
	var recorded []struct {
		Digest, ConfigDigest, OCIDigest string
		Record                          json.RawMessage
	}
	content, err := os.ReadFile("testdata/snapshots.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, &recorded))
	require.Len(t, recorded, 3)
	for _, want := range recorded {
		release, err := decodeRecord(base64.StdEncoding.AppendEncode(nil, want.Record))
		require.NoError(t, err)
		snapshot, err := release.Snapshot(want.OCIDigest)
		require.NoError(t, err)
		require.Equal(t, []string{want.Digest, want.ConfigDigest}, []string{snapshot.Digest, snapshot.ValuesDigest}, release.Name)
		require.True(t, release.Fits(snapshot), release.Name)

		release.Manifest += "# edited\n"
		require.False(t, release.Fits(snapshot), release.Name)
	}
}
