package source

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/values"
)

// stacked merges sources that are each a values file, or "targetPath=content".
func stacked(t *testing.T, inline string, sources ...string) valueStack {
	t.Helper()
	return stackedAs(t, model.AsString, inline, sources...)
}

func stackedAs(t *testing.T, syntax model.TargetSyntax, inline string, sources ...string) valueStack {
	t.Helper()
	stack := valueStack{inline: parsedValues(t, inline)}
	for _, source := range sources {
		path, content, targeted := strings.Cut(source, "=")
		if !targeted {
			path, content = "", source
		}
		from := layer{name: "the source", read: func() ([]byte, error) { return []byte(content), nil }}
		require.NoError(t, stack.add(t.Context(), from, model.ValuesSource{TargetPath: path, Syntax: syntax}))
	}
	require.NoError(t, stack.finish())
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
	require.NoError(t, stack.add(t.Context(), missing, model.ValuesSource{}))
	require.Empty(t, stack.warnings)
}

func TestPrecedenceOfATargetPathWithTheSyntaxOfSet(t *testing.T) {
	for name, c := range map[string]struct {
		sources      []string
		inline, want string
		warns        bool
	}{
		"it beats a nested inline value":     {sources: []string{"a.p=s"}, inline: "a: {p: inline, q: r}", want: "a: {p: s, q: r}"},
		"it beats a value in an inline list": {sources: []string{"u[0].p=s"}, inline: "u: [{p: inline}]", want: "u: [{p: s}]"},
		"it loses at the top level":          {sources: []string{"p=s"}, inline: "p: inline", want: "p: inline", warns: true},
		"it loses in a map of an earlier source": {
			sources: []string{"a: {b: c}", "a.p=s"}, inline: "a: {p: inline}", want: "a: {b: c, p: inline}", warns: true,
		},
		"a second one in the same map loses": {
			sources: []string{"a.p=s", "a.q=t"}, inline: "a: {p: inline, q: inline}", want: "a: {p: s, q: inline}", warns: true,
		},
		"it stays where nothing else is": {sources: []string{"a: {b: c}", "a.p=s"}, inline: "a: {q: r}", want: "a: {b: c, p: s, q: r}"},
		"a later source beats it":        {sources: []string{"a.p=s", "a: {p: later}"}, want: "a: {p: later}", warns: true},
		"it beats a later source in a map of the inline values": {
			sources: []string{"a.p=s", "a: {p: later}"}, inline: "a: {q: r}", want: "a: {p: s, q: r}",
		},
	} {
		stack := stackedAs(t, model.AsSet, c.inline, c.sources...)
		require.Equal(t, parsedValues(t, c.want), stack.merged, name)
		require.Equal(t, c.warns, len(stack.warnings) > 0, name)
	}
}

func TestTypesAtATargetPath(t *testing.T) {
	for content, want := range map[string]any{
		"10000000": int64(10000000), "007": "007", "1.5": "1.5", "true": true, "null": nil, "": "", "5\n": "5\n",
		`"5"`: "5", "'true'": "true", "{a,2}": []any{"a", int64(2)}, `a\,b`: "a,b", "a=b": "a=b",
	} {
		require.Equal(t, map[string]any{"p": want}, stackedAs(t, model.AsSet, "", "p="+content).merged, "%q", content)
		require.Equal(t, map[string]any{"p": content}, stackedAs(t, model.AsSetLiteral, "", "p="+content).merged, "literal %q", content)
	}
	require.Equal(t, map[string]any{"a.b": "c"}, stackedAs(t, model.AsSetLiteral, "", `a\.b=c`).merged)
	require.Equal(t, map[string]any{"p": 1e7, "q": 2.0}, stackedAs(t, model.AsSet, "q: 2", "p: 10000000").merged)
}

func TestSecretAtATargetPathIsMaskedAndNeverQuoted(t *testing.T) {
	add := func(path, content string) (*redact.Secrets, error) {
		ctx := redact.Attach(t.Context())
		from := layer{secret: true, read: func() ([]byte, error) { return []byte(content), nil }}
		return redact.From(ctx), new(valueStack).add(ctx, from, model.ValuesSource{TargetPath: path, Syntax: model.AsSet})
	}
	secrets, err := add("p", "{first-secret,second-secret}")
	require.NoError(t, err)
	require.NotContains(t, secrets.Scrub("saw second-secret"), "second-secret")

	_, err = add("p", "first-half,second-half")
	require.ErrorContains(t, err, "set literal to true")
	require.NotContains(t, err.Error(), "half")
	_, err = add("p[x]", "a-secret")
	require.ErrorContains(t, err, `targetPath "p[x]"`)
}
