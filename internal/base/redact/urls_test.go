package redact

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPasswordsThatWereNotEncoded(t *testing.T) {
	for _, password := range []string{
		"top/secret", "/secret", "1234/secret", "1234#secret", "top#secret", "top?secret", "top secret", `top"secret`, "top%secret",
		`top\secret`, "top@secret", "top@mid/secret", "top@mid secret", "a:b/c?d#e@secret", "tøp/secret",
	} {
		for _, host := range []string{"git.example.com", "127.0.0.1:8080", "[::1]:8080", "gitea:3000"} {
			for scheme, shown := range map[string]string{"https": "***", "HTTP": "***", "oci": "bot:***", "ssh": "bot:***"} {
				text := "chart in " + scheme + "://bot:" + password + "@" + host + "/org/repo at main"
				want := "chart in " + scheme + "://" + shown + "@" + host + "/org/repo at main"
				require.Equal(t, want, URLs(text), text)
				require.Equal(t, want, URLs(want))
			}
		}
	}
}

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		"https://to/ken@git.example.com/repo":            "https://***@git.example.com/repo",
		"https://bot:top/secret@gitea/repo":              "https://***@gitea/repo",
		"https://me@example.com:top/secret@a.test/repo":  "https://***@a.test/repo",
		"https://u:p@a.test/repo@v1.2/values.yaml?sig=x": "https://***@a.test/repo@v1.2/values.yaml?***",
		"https://u:a/b@a.test and https://u:c#d@b.test":  "https://***@a.test and https://***@b.test",
		"in bot:top/secret@git.example.com:org/repo":     "in bot:***@git.example.com:org/repo",
		"bot:secret@git.example.com/org/repo":            "bot:***@git.example.com/org/repo",
		"http://values/x?mail=a@b.test&token=secret":     "http://values/x?***",
	} {
		require.Equal(t, want, URLs(text))
	}
	for _, text := range []string{
		"git@git.example.com:org/repo", "ssh://git@git.example.com:2222/org/repo", "https://cdn.example.com/org/repo@v1.2.3/values.yaml",
		"https://git.example.com/~me@example.com/repo", "oci://registry:5000/charts/app@sha256:0123", "image: nginx:1.27@sha256:0123",
		"https://a.test:8443: refused, write to me@example.com", `{"url":"https://a.test","mail":"me@example.com"}`, "mailto:me@example.com",
	} {
		require.Equal(t, text, URLs(text))
	}
}
