package gitservers

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/test/rig"
)

// `ssh -G` prints the settings for a host, and connects to nothing.
func TestOpenSSHGivesTheSettingsThatOurReaderIsHeldTo(t *testing.T) {
	keygen, err := rig.Program("ssh-keygen")
	require.NoError(t, err)
	keygen, err = filepath.EvalSymlinks(keygen)
	require.NoError(t, err)
	home := t.TempDir()
	cases, err := rig.SSHConfigCases(home)
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, each := range cases {
		require.NoError(t, rig.Files{".ssh/config": each.Config}.Write(home))
		for destination, want := range each.Settings {
			printed, err := exec.Command(filepath.Join(filepath.Dir(keygen), "ssh"), "-G", "-F", filepath.Join(home, ".ssh", "config"), destination).Output()
			require.NoError(t, err, each.Config)
			got := regexp.MustCompile(`(?m)^(hostname|port|user|identityfile|hostkeyalias) .*$`).FindAllString(string(printed), -1)
			require.ElementsMatch(t, want, got, each.Config)
		}
	}
}
