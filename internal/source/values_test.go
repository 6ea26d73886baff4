package source

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/source/values"
)

// stacked merges sources that are each a values file, or "targetPath=content".
func stacked(t *testing.T, inline string, sources ...string) valueStack {
	t.Helper()
	var stack valueStack
	for _, source := range sources {
		path, content, targeted := strings.Cut(source, "=")
		if !targeted {
			path, content = "", source
		}
		from := layer{name: "the source", read: func() ([]byte, error) { return []byte(content), nil }}
		require.NoError(t, stack.add(t.Context(), from, path))
	}
	require.NoError(t, stack.finish(parsedValues(t, inline)))
	return stack
}

func parsedValues(t *testing.T, text string) map[string]any {
	t.Helper()
	parsed, err := values.Parse([]byte(text))
	require.NoError(t, err)
	return parsed
}

func TestTargetPathAndLaterValues(t *testing.T) {
	for name, c := range map[string]struct {
		sources []string
		// want is empty where the inline values are the result.
		inline, want string
		warns        bool
	}{
		"an inline list":         {sources: []string{"u[0].p=s"}, inline: "u: [{a: b}]", want: "u: [{a: b, p: s}]"},
		"a later source's list":  {sources: []string{"u[1].p=s", "u: [{a: b}, {c: d}]"}, want: "u: [{a: b}, {c: d, p: s}]"},
		"an earlier list":        {sources: []string{"u: [{a: b}]", "u[0].p=s"}, want: "u: [{a: b, p: s}]"},
		"lists in lists":         {sources: []string{"a.u[0].v[1][0].p.q=s"}, inline: "a: {u: [{v: [x, [{k: l}]]}]}", want: "a: {u: [{v: [x, [{k: l, p: {q: s}}]]}]}"},
		"past the end":           {sources: []string{"u[1]=s", "u[2]=t"}, inline: "u: [a]", want: "u: [a, s, t]"},
		"an empty list":          {sources: []string{"u[0].p=s"}, inline: "u: []", want: "u: [{p: s}]"},
		"two for one path":       {sources: []string{"u[0].p=s", "u[0].p=t"}, inline: "u: [{a: b}]", want: "u: [{a: b, p: t}]"},
		"two for one item":       {sources: []string{"u[0].p=s", "u[0].q=t"}, inline: "u: [{a: b}]", want: "u: [{a: b, p: s, q: t}]"},
		"a map":                  {sources: []string{"a.p=s"}, inline: "a: {b: c}", want: "a: {b: c, p: s}"},
		"inline wins in a map":   {sources: []string{"a.p=s"}, inline: "a: {p: inline}"},
		"inline wins in a list":  {sources: []string{"u[0].p=s"}, inline: "u: [{p: inline}]"},
		"a null for the list":    {sources: []string{"u[0].p=s"}, inline: "u: null"},
		"a null for the value":   {sources: []string{"u[0].p=s"}, inline: "u: [{p: null}]"},
		"a map that was removed": {sources: []string{"a.u[0].p=s", "a: null"}, inline: "a: {b: c}"},
		"a string for the list":  {sources: []string{"u[0].p=s"}, inline: "u: none", warns: true},
		"a string for the item":  {sources: []string{"u[0].p=s"}, inline: "u: [plain]", warns: true},
	} {
		stack := stacked(t, c.inline, c.sources...)
		require.Equal(t, parsedValues(t, cmp.Or(c.want, c.inline)), stack.merged, name)
		require.Equal(t, c.warns, len(stack.warnings) > 0, name)
	}
}

func TestEmptySourceIsAWarning(t *testing.T) {
	for _, empty := range []string{"", "\n", "\ufeff\r\n", "auth.password="} {
		warnings := stacked(t, "", empty).warnings
		require.Len(t, warnings, 1, "%q", empty)
		require.Contains(t, warnings[0], "values from the source: it is empty")
	}
	require.Empty(t, stacked(t, "", "{}", "# nothing yet\n", "separator= ").warnings)

	var stack valueStack
	missing := layer{optional: true, read: func() ([]byte, error) { return nil, errNotFound }}
	require.NoError(t, stack.add(t.Context(), missing, ""))
	require.Empty(t, stack.warnings)
}
