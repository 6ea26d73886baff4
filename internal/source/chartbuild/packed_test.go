package chartbuild

import (
	"bytes"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFilesComeBackAsTheyWere(t *testing.T) {
	noise := make([]byte, 2*mostInMemory)
	_, _ = rand.Read(noise)
	small := []File{{Name: "empty", Data: []byte{}}, {Name: "nil"}, {Name: "text", Data: bytes.Repeat([]byte("key: value\n"), 100_000)}}
	large := slices.Concat(small, []File{{Name: "zip", Data: noise}})
	notAFolder := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(notAFolder, nil, 0o600))

	for name, row := range map[string]struct {
		files  []File
		dir    string
		onDisk bool
	}{
		"small once packed":      {small, t.TempDir(), false},
		"large":                  {large, filepath.Join(t.TempDir(), "charts"), true},
		"large, with no folder":  {large, "", false},
		"large, with a bad disk": {large, notAFolder, false},
	} {
		packed := packFiles(row.files, row.dir)
		_, onDisk := packed.content.(*os.File)
		require.Equal(t, row.onDisk, onDisk, name)
		if onDisk {
			require.NoError(t, os.Remove(row.dir), "the folder lists no file, and may go")
		}
		for range 2 {
			files, err := packed.unpack(packed.entries...)
			require.NoError(t, err, name)
			require.Equal(t, row.files, files, name)
			// What one use does to its copy must not reach the next.
			clear(files[2].Data)
		}
	}
}

func TestChartThatCannotBeReadBackIsNotTakenToLackItsFiles(t *testing.T) {
	noise := make([]byte, 2*mostInMemory)
	_, _ = rand.Read(noise)
	assembled, err := newChart([]File{{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: web, version: 1.0.0}")}, {Name: "zip", Data: noise}}, t.TempDir())
	require.NoError(t, err)
	_, err = assembled.File("other")
	require.ErrorIs(t, err, fs.ErrNotExist)

	require.NoError(t, assembled.files.content.(*os.File).Close())
	_, err = assembled.File("zip")
	require.ErrorContains(t, err, "reading zip back from --cache-dir")
	require.NotErrorIs(t, err, fs.ErrNotExist)
	_, err = assembled.Load()
	require.ErrorContains(t, err, "back from --cache-dir")
}
