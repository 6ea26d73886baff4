package mirror

import (
	"cmp"
	"fmt"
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

func TestSSHConfigIsReadAsByOpenSSH(t *testing.T) {
	home := t.TempDir()
	cases, err := rig.SSHConfigCases(home)
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, each := range cases {
		require.NoError(t, rig.Files{".ssh/config": each.Config}.Write(home))
		for destination, want := range each.Settings {
			config, err := readSSHConfig(home, "alias", strings.TrimSuffix(strings.TrimSuffix(destination, "alias"), "@"))
			require.NoError(t, err, each.Config)
			got := []string{"hostname " + config.hostName(), "port " + cmp.Or(config.first("port"), "22"), "user " + config.user()}
			for _, keyword := range []string{"identityfile", "hostkeyalias"} {
				for _, value := range config.settings[keyword] {
					got = append(got, fmt.Sprint(keyword, " ", value))
				}
			}
			require.ElementsMatch(t, want, got, each.Config)
		}
	}
}
