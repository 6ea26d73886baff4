package expression

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCompileSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"dep.ready ==":   "Syntax error",
		"":               "is not valid CEL",
		"other.ready":    "undeclared reference to 'other'",
		"size(dep.list)": "gives a int",
	} {
		_, err := Compile(text, "dep", "self")
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "\n", text)
	}
}

func TestHolds(t *testing.T) {
	variables := map[string]any{"status": map[string]any{
		"phase": "Running", "replicas": int64(2), "token": "aGk=", "many": make([]any, 200),
		"conditions": []any{map[string]any{"type": "Ready", "status": "True"}},
	}}
	for text, want := range map[string]struct {
		holds bool
		err   string
	}{
		"status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')": {holds: true},
		"status.replicas > 2.5":                              {},
		"status.phase.lowerAscii() == 'running'":             {holds: true},
		"sets.contains(['Running', 'Done'], [status.phase])": {holds: true},
		"string(base64.decode(status.token)) == 'hi'":        {holds: true},
		"status.?absent.orValue(true)":                       {holds: true},
		"status.absent":                                      {err: "no such key: absent"},
		"spec.paused":                                        {err: "no such attribute"},
		"status.phase":                                       {err: "it gives a string"},
		"status.many.all(a, status.many.all(b, status.many.all(c, a == c)))": {err: "cost limit"},
	} {
		compiled, err := Compile(text)
		require.NoError(t, err, text)
		holds, err := compiled.Holds(t.Context(), variables)
		if want.err == "" {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, want.err, text)
		}
		assert.Equal(t, want.holds, holds, text)
	}
}

func TestEvaluationEndsWithItsContext(t *testing.T) {
	compiled, err := Compile("dep.many.all(a, a == null)", "dep")
	require.NoError(t, err)
	variables := map[string]any{"dep": map[string]any{"many": make([]any, 1000)}}
	holds, err := compiled.Holds(t.Context(), variables)
	require.NoError(t, err)
	require.True(t, holds)

	ended, end := context.WithCancel(t.Context())
	end()
	_, err = compiled.Holds(ended, variables)
	require.ErrorContains(t, err, "interrupted")
}
