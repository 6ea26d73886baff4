package chartrepo

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCacheKeepsToItsLimit(t *testing.T) {
	dir := t.TempDir()
	c, err := newCache(dir, 250)
	require.NoError(t, err)
	archive := func(id string) []byte { return bytes.Repeat([]byte(id), 100) }
	onDisk := func() (names []string) {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names
	}
	c.put("a", archive("a"))
	c.put("b", archive("b"))
	c.put("b", archive("b"))
	require.Equal(t, archive("a"), c.get("a"))
	c.put("c", archive("c"))
	c.put("huge", archive("huge"))
	require.Equal(t, []string{"a", "c"}, onDisk())

	require.NoError(t, os.WriteFile(filepath.Join(dir, "a"), []byte("damaged"), 0o600))
	require.Nil(t, c.get("a"))
}

func TestDockerLogin(t *testing.T) {
	config := []byte(`{"auths": {"https://index.docker.io/v1/": {"auth": "aHViOmE6Yg=="}, "Registry.test:5000": {"username": "u", "password": "p"}}}`)
	for host, want := range map[string]string{"registry-1.docker.io": "hub a:b", "registry.test:5000": "u p", "registry.test": " "} {
		username, password, err := dockerLogin(config, host)
		require.NoError(t, err)
		require.Equal(t, want, username+" "+password)
	}
}
