package redact

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestMessage(t *testing.T) {
	secrets := &Secrets{}
	secrets.Add("hunter2")
	secrets.Add("hunter2-and-more")
	secrets.Add("line \"one\"\nline two")
	secrets.Add("true")
	secrets.AddSensitive(map[string]any{"image": "nginx-1.27", "db": map[string]any{"apiKey": "k-123456", "passwords": "unlisted", "token": 1234567.0}})
	for text, want := range map[string]string{
		"hunter2-and-more, hunter2":                     "***, ***",
		"in base64: aHVudGVyMg==":                       "in base64: ***",
		`quoted: "line \"one\"\nline two"`:              `quoted: "***"`,
		"indented:\n  line two":                         "indented:\n  ***",
		"true nginx-1.27 k-123456 1234567":              "true nginx-1.27 *** ***",
		`Get "https://token@host/x?sig=abc": refused`:   `Get "https://***@host/x?***": refused`,
		"ssh://git@host/x and ssh://git:p@ss@host/x":    "ssh://git@host/x and ssh://git:***@host/x",
		"http://host:8080/a@b stays":                    "http://host:8080/a@b stays",
		"\x1b[2Jterminal\rcontrol\x00 and \xff invalid": "[2Jterminal control  and ? invalid",
	} {
		require.Equal(t, want, secrets.Message(text))
	}
}

func TestSpellings(t *testing.T) {
	const phrase = `it's <a> "long" pass/phrase`
	secrets := &Secrets{}
	secrets.AddAll([]any{phrase + "\n", 918273645546.0, "abcdefgh", "efghijkl", "a b c d"})
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, form := range []string{
		`it's \u003ca\u003e \"long\" pass/phrase`,
		`it\'s <a> \\\"long\\\" pass/phrase`,
		"it''s <a>\n+    \"long\" pass/phrase",
		url.QueryEscape(phrase), url.PathEscape(phrase), "it's <a...",
		encoded(phrase), encoded("x" + phrase + "y"), encoded("user:" + phrase),
		"918273645546", "9.18273645546e+11", "918,273,645,546",
		"abcdefghijkl", "a b c d",
	} {
		require.Equal(t, "got (***)", secrets.Scrub("got ("+form+")"), form)
	}
	require.Equal(t, "abcd is a long pass", secrets.Scrub("abcd is a long pass"))
}

func TestWhichValuesAreSecret(t *testing.T) {
	secrets := &Secrets{}
	secrets.AddSensitive(map[string]any{"dbPass": "first-one", "env": []any{
		map[string]any{"name": "API_TOKEN", "value": "second-one"}, map[string]any{"name": "REGION", "value": "europe-west"},
	}})
	secrets.AddChanged(
		map[string]any{"a": map[string]any{"same": "unchanged", "rotated": "third-one"}, "gone": []any{"fourth-one"}},
		map[string]any{"a": map[string]any{"same": "unchanged", "rotated": "another"}})
	require.Equal(t, "*** *** *** *** europe-west API_TOKEN unchanged", secrets.Scrub("first-one second-one third-one fourth-one europe-west API_TOKEN unchanged"))
}

func TestLongMessageKeepsBothEnds(t *testing.T) {
	message := (&Secrets{}).Message("start " + strings.Repeat("é", 5000) + " cause")
	require.LessOrEqual(t, len(message), maxMessage)
	require.True(t, utf8.ValidString(message))
	require.Regexp(t, `^start é+ \[\.\.\.\] é+ cause$`, message)
	require.Equal(t, message, (&Secrets{}).Message(message))
}
