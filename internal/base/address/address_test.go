package address

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var gitURLs = []struct{ raw, display, canonical string }{
	{"https://example.com/org/repo", "https://example.com/org/repo", "example.com/org/repo"},
	{" HTTPS://Example.COM:443/org/repo.git/\n", "https://Example.COM:443/org/repo.git/", "example.com/org/repo"},
	{"http://user:hunter2@example.com:8080/repo", "http://example.com:8080/repo", "example.com:8080/repo"},
	{"git@example.com:org/repo", "example.com:org/repo", "example.com/org/repo"},
	{"example.com:/srv/repo.git", "ssh://example.com/srv/repo.git", "example.com/srv/repo"},
	{"ssh://git@example.com:22/org/repo/.git", "ssh://example.com:22/org/repo/.git", "example.com/org/repo"},
	{"git+ssh://git@[::1]:2222/repo", "ssh://[::1]:2222/repo", "[::1]:2222/repo"},
	{"https://dev.example.com/org/My%20Project/_git/repo", "https://dev.example.com/org/My%20Project/_git/repo", "dev.example.com/org/My Project/_git/repo"},
}

var refusedURLs = []string{
	"", "/srv/repo", "../repo", "file:///etc", "git://example.com/repo", "https://", "https://example.com/a\nb",
	"https://example.com/a%0Ab", "https://example.com/repo?token=hunter2", "https://user:hunter2/x@example.com/repo",
	"user:hunter2@example.com/repo", "-oProxyCommand=x:repo",
}

func TestGit(t *testing.T) {
	for _, test := range gitURLs {
		u, err := Git(test.raw)
		require.NoError(t, err, test.raw)
		require.Equal(t, test.display, Display(u))
		require.Equal(t, test.canonical, Canonical(u))
	}
	for _, raw := range refusedURLs {
		_, err := Git(raw)
		require.Error(t, err, raw)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestPasswordThatWasNotEncodedIsRefusedUnquoted(t *testing.T) {
	for _, password := range []string{"a/hunter2", "/hunter2", "12/hunter2#x", "a@b/hunter2#x", "a hunter2", "%hunter2"} {
		raw := "https://user:" + password + "@example.com/repo"
		_, gitErr := Git(raw)
		_, repositoryErr := Repository(raw)
		for _, err := range []error{gitErr, repositoryErr} {
			require.ErrorContains(t, err, "percent-encode", raw)
			require.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func FuzzGit(f *testing.F) {
	for _, test := range gitURLs {
		f.Add(test.raw)
	}
	for _, raw := range refusedURLs {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		if u, err := Repository(raw); err == nil {
			require.NotContains(t, Canonical(u), "\x00")
		}
		u, err := Git(raw)
		if err != nil {
			return
		}
		require.Contains(t, []string{"http", "https", "ssh"}, u.Scheme)
		require.NotEmpty(t, u.Hostname())
		require.NotContains(t, Canonical(u)+Display(u), "\n")
		require.NotContains(t, Canonical(u), "\x00")
	})
}

func FuzzPath(f *testing.F) {
	for raw, want := range map[string]string{
		"": ".", ".": ".", "/": ".", "./charts/x/": "charts/x", "/charts//x": "charts/x", "a/../b": "b", "..a": "..a",
		"..": "", "a/../../b": "", "/../b": "", "a\x00b": "",
	} {
		got, err := Path(raw)
		require.Equal(f, want, got, raw)
		require.Equal(f, want == "", err != nil, raw)
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		if cleaned, err := Path(raw); err == nil {
			require.NotContains(t, strings.Split(cleaned, "/"), "..")
			require.NotContains(t, strings.Split(cleaned, "/"), "")
		}
	})
}
