package values

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const clean = "name: Åse\nscript: |\n  one\n  two\nlist:\n  - 1\n"

func utf16(order unicode.Endianness, mark unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	return encoded
}

var asPeopleSaveIt = []string{
	clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "---\n" + clean, "\ufeff---\r\n" + clean + "...\n",
	"# about\n\n---\n" + clean + "---\n", strings.TrimSuffix(clean, "\n"),
	utf16(unicode.LittleEndian, unicode.UseBOM), utf16(unicode.BigEndian, unicode.UseBOM),
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range asPeopleSaveIt {
		parsed, err := Parse([]byte(text))
		require.NoError(t, err, "%q", text)
		require.Equal(t, map[string]any{"name": "Åse", "script": "one\ntwo\n", "list": []any{1.0}}, parsed, "%q", text)
	}
	for _, empty := range []string{"", "\n", "# only\n# comments", "---\n", "\ufeff", "null", "{}"} {
		parsed, err := Parse([]byte(empty))
		require.NoError(t, err)
		require.Empty(t, parsed)
	}
}

func aliasBomb() string {
	text := "a0: &a0 [hunter2]\n"
	for i := range 30 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	return text
}

var refused = map[string]string{
	"a: 1\nb: hunter2: x\n":      "line 2: mapping values are not allowed",
	"a:\n\tb: hunter2\n":         "line 2: found character that cannot start any token (the file is indented with tabs",
	"```yaml\na: hunter2\n```\n": "remove the Markdown fence",
	"a:\u00a0hunter2\nb: 1\n":    "no-break space",
	"a: 1\nb: *hunter2\n":        "line 2: a value that starts with * is an alias",
	"a: 1\nb: {{ hunter2 }}\n":   "line 2: a map or list cannot be a key",
	"\nhunter2\n":                "line 2: expected a map",
	"- hunter2\n":                "line 1: expected a map",
	"a: 1\nb: hunter2\xe5\n":     "line 2 is not UTF-8",
	"a: 1\nb: !!int hunter2\n":   "line 2: this value cannot be read",
	"a: 1\nb: .inf\n":            "line 2: this value cannot be read",
	"a: &a [*a]":                 "line 1",
	"a: " + strings.Repeat("[", 101) + strings.Repeat("]", 101): "line 1: nested more than 100 levels",
	"a: " + strings.Repeat("x", MaxSize):                        "larger than the limit of 2 MiB",
	utf16(unicode.LittleEndian, unicode.IgnoreBOM):              "line 1 is not UTF-8",
	aliasBomb(): "with its aliases written out",
}

func TestErrorsGiveALineAndQuoteNothing(t *testing.T) {
	for text, cause := range refused {
		_, err := Parse([]byte(text))
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range asPeopleSaveIt {
		f.Add(text, "", "a.b[1]")
	}
	f.Add("a: !!int ", "\n", "")
	f.Add("a: *", "", "a..")
	f.Add("? [", "]: x", "[0]")
	f.Add("<<: ", "", "a[-1]")
	f.Fuzz(func(t *testing.T, before, after, path string) {
		const secret = "hunter2secret"
		parsed, err := Parse([]byte(before + secret + after))
		if err == nil {
			_, err = Set(parsed, strings.ReplaceAll(path, secret, ""), secret)
		}
		if err != nil {
			require.NotContains(t, err.Error(), secret)
		}
	})
}

func TestMergeAndSetChangeNoArgument(t *testing.T) {
	parse := func(text string) map[string]any {
		parsed, err := Parse([]byte(text))
		require.NoError(t, err)
		return parsed
	}
	const below = "{map: {a: 1, b: 1}, list: [1, 2], gone: 1, plain: 1}"
	base := parse(below)
	require.Equal(t, parse("{map: {a: 1, b: 2}, list: [3], gone: null, plain: {a: 1}}"),
		Merge(base, parse("{map: {b: 2}, list: [3], gone: null, plain: {a: 1}}")))

	set, err := Set(base, "map.b", "true, {not: yaml}=\n")
	require.NoError(t, err)
	require.Equal(t, map[string]any{"a": 1.0, "b": "true, {not: yaml}=\n"}, set["map"])
	set, err = Set(base, "list[1]", "007")
	require.NoError(t, err)
	require.Equal(t, []any{1.0, "007"}, set["list"])
	for _, path := range []string{"plain.a", "a=b", "a.", "list[x]"} {
		_, err = Set(base, path, "x")
		require.ErrorContains(t, err, "targetPath", path)
	}
	require.Equal(t, parse(below), base)
}

func TestEscapesOfJSON(t *testing.T) {
	const file = "{\n" + `"a\/b": "\u00c5 \ud83d\ude00 \\ud83d \" \u0000\u007f\u0085\u2028\n"` + "\n}"
	want := map[string]any{"a/b": "Å 😀 \\ud83d \" \x00\x7f\u0085\u2028\n"}
	parsed, err := Parse([]byte(file))
	require.NoError(t, err)
	require.Equal(t, want, parsed)

	roots, err := Documents([]byte(file))
	require.NoError(t, err)
	require.Equal(t, 2, roots[0].Content[0].Line)
	require.Equal(t, want["a/b"], roots[0].Content[1].Value)
}
