package mirror

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestNetrcForms(t *testing.T) {
	for text, want := range map[string]string{
		"machine git.test # production\n  login bot # not password wrong\n  # password old\n  password right # rotated": "bot right",
		"#machine git.test login old password old\nmachine\ngit.test login\nbot password\nright":                        "bot right",
		"MACHINE Git.Test account ignored PASSWORD right LOGIN bot":                                                     "bot right",
		"macdef init\nmachine git.test login in password macro\n\nmachine git.test login bot password right":            "bot right",
		"machine git.test login bot password right\ndefault login anyone password else":                                 "bot right",
		"machine git.test login default password machine":                                                               "default machine",
		"machine git.test login bot password #a#b":                                                                      "bot #a#b",
		`machine git.test login bot password "a \"b\" # c\\"`:                                                           `bot a "b" # c\`,
		"default login anyone password else":                                                                            " ",
	} {
		require.Equal(t, want, netrcLogin(t, text, "https://git.test/repo"), text)
	}
	require.Equal(t, "second two", netrcLogin(t, "machine git.test login first password one machine git.test login second password two", "https://second@git.test/repo"))
	require.Equal(t, "the operator's ~/.netrc: line 2 ends with a keyword that has no value", netrcLogin(t, "\nmachine git.test password\n", "https://git.test/repo"))
}

// netrcLogin returns the user and password for a URL, or the error.
func netrcLogin(t *testing.T, text, url string) string {
	home := t.TempDir()
	require.NoError(t, rig.Files{".netrc": text}.Write(home))
	remote, err := NewRemote(url, nil)
	require.NoError(t, err)
	credentials, err := httpCredentials(remote, home)
	if err != nil {
		return err.Error()
	}
	return credentials.Username + " " + credentials.Password
}

// `ssh -G` prints the settings for a host, and connects to nothing.
func TestSSHConfigIsReadAsByOpenSSH(t *testing.T) {
	keygen, err := rig.Program("ssh-keygen")
	require.NoError(t, err)
	keygen, err = filepath.EvalSymlinks(keygen)
	require.NoError(t, err)
	home := t.TempDir()
	require.NoError(t, rig.Files{".ssh/extra/a.conf": "Port 2207\nHost other\n  Port 1\n"}.Write(home))
	for _, text := range []string{
		"Host a* !al\n  HostName=real.test # comment\n  Port = 2201\n  User \"first\"\nHost *\n  User second\n  IdentityFile \"/keys/with space\"",
		"Host alias\n HostName %h.test\nMatch host alias.test\n Port 2202\nMatch host alias\n User wrong",
		"Host alias\n HostName real.test\nMatch originalhost other,ALIAS host *.test\n Port 2203\n HostKeyAlias shared",
		"Match user bot\n Port 2204\n IdentityFile /keys/bot\nMatch !user bot\n Port 2205\nMatch all\n IdentityFile /keys/all",
		"Match final host real.test\n Port 2206\nHost real.test\n HostKeyAlias second-pass\nHost alias\n HostName real.test",
		"Host alias\n Include " + home + "/.ssh/extra/*.conf\n HostKeyAlias after-include",
		"Match canonical all\n Port 1\nMatch host=alias\n Port 2208",
		"Match exec true\n ForwardAgent yes\nMatch host other exec true\n Port 1\nHost alias\n Port 2209",
	} {
		text += "\nHost *\n  User git\n  IdentityFile /keys/last\n"
		require.NoError(t, rig.Files{".ssh/config": text}.Write(home))
		for _, user := range []string{"", "bot"} {
			destination := strings.TrimPrefix(user+"@alias", "@")
			printed, err := exec.Command(filepath.Join(filepath.Dir(keygen), "ssh"), "-G", "-F", filepath.Join(home, ".ssh", "config"), destination).Output()
			require.NoError(t, err, text)
			want := regexp.MustCompile(`(?m)^(hostname|port|user|identityfile|hostkeyalias) .*$`).FindAllString(string(printed), -1)

			config, err := readSSHConfig(home, "alias", user)
			require.NoError(t, err, text)
			got := []string{"hostname " + config.hostName(), "port " + cmp.Or(config.first("port"), "22"), "user " + config.user()}
			for _, keyword := range []string{"identityfile", "hostkeyalias"} {
				for _, value := range config.settings[keyword] {
					got = append(got, fmt.Sprint(keyword, " ", value))
				}
			}
			require.ElementsMatch(t, want, got, text)
		}
	}
}

func TestSSHConfigThatCannotBeFollowedNamesTheLine(t *testing.T) {
	for text, cause := range map[string]string{
		"Host other\nMatch exec \"test -e /vpn\"\n  Port 2222": "the operator's ~/.ssh/config, line 2: Match exec is not supported",
		"\n\nInclude config": "the operator's ~/.ssh/config, line 3: the files include each other",
	} {
		home := t.TempDir()
		require.NoError(t, rig.Files{".ssh/config": text}.Write(home))
		_, err := readSSHConfig(home, "alias", "")
		require.ErrorContains(t, err, cause)
	}
}
