package cachedir

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

func TestLockIsTakenAgainAfterTheFolderIsRemoved(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "cache")
	unlock, err := Lock(dir, func(error) {})
	require.NoError(t, err)
	isRefused := func() bool {
		other, err := tryLock(dir)
		if err == nil {
			other.Close()
		}
		return err != nil
	}
	require.True(t, isRefused())
	require.NoError(t, os.RemoveAll(dir))
	require.Eventually(t, isRefused, time.Minute, 50*time.Millisecond)
	unlock()
	require.False(t, isRefused())
}

func TestLockThatAnotherTookIsReported(t *testing.T) {
	t.Parallel()
	dir, lost := t.TempDir(), make(chan error, 1)
	unlock, err := Lock(dir, func(err error) { lost <- err })
	require.NoError(t, err)
	defer unlock()
	other := flock.New(filepath.Join(dir, "other"))
	require.NoError(t, other.Lock())
	defer other.Close()
	require.NoError(t, os.Rename(other.Path(), filepath.Join(dir, "lock")))
	require.ErrorContains(t, <-lost, "another helm-operator is using")
}

func TestIdentityIsKept(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	first, err := Identity(dir)
	require.NoError(t, err)
	second, err := Identity(dir)
	require.NoError(t, err)
	require.Equal(t, first, second)
}

func TestOthersFilesWithTheSameNamesAreLeftAlone(t *testing.T) {
	for _, content := range []string{"-----BEGIN OPENSSH PRIVATE KEY-----", ""} {
		dir, names := t.TempDir(), []string{"identity", "lock"}
		for _, name := range names {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		unlock, err := Lock(dir, func(error) {})
		require.NoError(t, err)
		identity, err := Identity(dir)
		require.NoError(t, err)
		require.Regexp(t, identityFormat, identity)
		unlock()
		for _, name := range names {
			kept, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			require.Equal(t, content, string(kept))
		}
	}
}
