package redact

import (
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

func TestLongMessageKeepsBothEnds(t *testing.T) {
	message := (&Secrets{}).Message("start " + strings.Repeat("é", 5000) + " cause")
	require.LessOrEqual(t, len(message), maxMessage)
	require.True(t, utf8.ValidString(message))
	require.Regexp(t, `^start é+ \[\.\.\.\] é+ cause$`, message)
	require.Equal(t, message, (&Secrets{}).Message(message))
}
