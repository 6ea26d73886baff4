package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestCacheDirThatIsSharedAndThenRemoved(t *testing.T) {
	w := private(t)
	cache := filepath.Join(w.operator.Dir, "cache")
	others := rig.Files{"charts/mine/Chart.yaml": "name: mine", "mirrors/2024/notes": "notes", "lock": "mine"}
	w.NoError(others.Write(cache))
	w.start().install("web")
	for name, content := range others {
		w.Equal(content, string(must(os.ReadFile(filepath.Join(cache, name)))))
	}

	w.NoError(os.Rename(cache, filepath.Join(t.TempDir(), "removed")))
	w.released("web", w.push(defaults("after")))
	becomes(w, "the folder is locked again", true, func() bool {
		_, err := os.Stat(filepath.Join(cache, "lock"))
		return err == nil
	})
}
