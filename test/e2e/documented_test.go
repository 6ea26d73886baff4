package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/helmoperator/helm-operator/test/rig"
)

// runDocumented runs the shell block that follows <!-- name --> in a page.
func (w *world) runDocumented(page, name string) {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join(rig.Root(), page))
	w.NoError(err)
	_, rest, found := strings.Cut(string(text), "<!-- "+name+" -->\n```sh\n")
	w.True(found, "%s has no block %s", page, name)
	script, _, _ := strings.Cut(rest, "```")
	kubectl, err := rig.Program("kubectl")
	w.NoError(err)
	command := exec.Command("sh", "-ec", script)
	command.Env = []string{"KUBECONFIG=" + w.cluster.Kubeconfig, "HOME=" + w.t.TempDir(), "PATH=" + filepath.Dir(kubectl) + ":" + os.Getenv("PATH")}
	out, err := command.CombinedOutput()
	w.NoError(err, "%s", out)
}
