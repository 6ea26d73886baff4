package chartrepo

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestCacheKeepsToItsLimit(t *testing.T) {
	dir := t.TempDir()
	c, err := newCache(dir, 250)
	require.NoError(t, err)
	archive := func(id string) []byte { return bytes.Repeat([]byte(id), 100) }
	// onDisk gives each file's first letter, which tells the archive.
	onDisk := func() (letters []string) {
		for _, content := range filesUnder(t, dir) {
			letters = append(letters, content[:1])
		}
		return letters
	}
	c.put("a", archive("a"))
	c.put("b", archive("b"))
	c.put("b", archive("b"))
	require.Equal(t, archive("a"), c.get("a"))
	c.put("c", archive("c"))
	c.put("huge", archive("huge"))
	require.ElementsMatch(t, []string{"a", "c"}, onDisk())

	for name := range filesUnder(t, dir) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("damaged"), 0o600))
	}
	require.Nil(t, c.get("a"))
}

func filesUnder(t *testing.T, dir string) rig.Files {
	files := rig.Files{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	return files
}

func TestCacheDeletesOnlyItsOwnFiles(t *testing.T) {
	dir, packaged := t.TempDir(), packageOf(t, "web", "1.0.0")
	others := rig.Files{
		"mine/Chart.yaml": "name: mine", "web-1.0.0.tgz": string(packaged), "a": "named like an ID", "helm-operator-notes": "notes",
		strings.Repeat("a", 64): "not a chart", strings.TrimPrefix(digestOf(packaged), "sha256:"): string(packaged),
	}
	ofAnEarlierVersion := rig.Files{strings.Repeat("b", 64): string(packaged)}
	require.NoError(t, others.With(ofAnEarlierVersion).Write(dir))

	c, err := newCache(dir, 10)
	require.NoError(t, err)
	c.put("a", []byte("evicted"))
	c.put("b", []byte("left over"))
	require.Len(t, filesUnder(t, dir), len(others)+1)

	_, err = newCache(dir, 10)
	require.NoError(t, err)
	require.Equal(t, others, filesUnder(t, dir))
}

func TestCacheOutlivesItsFolder(t *testing.T) {
	parent := filepath.Join(t.TempDir(), "cache")
	c, err := newCache(filepath.Join(parent, "charts"), 10)
	require.NoError(t, err)
	c.put("a", []byte("archive"))
	require.NoError(t, os.RemoveAll(parent))
	require.Nil(t, c.get("a"))
	c.put("a", []byte("archive"))
	require.Equal(t, "archive", string(c.get("a")))
}
