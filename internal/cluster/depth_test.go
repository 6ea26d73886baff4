package cluster

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestOnlyWhatIsTooDeepIsCut(t *testing.T) {
	nested := func(depth int, inside string) string {
		return strings.Repeat("[", depth) + inside + strings.Repeat("]", depth)
	}
	for text, want := range map[string]string{
		`{"a": "[[\"[\\", "b": [1]}`:               `{"a": "[[\"[\\", "b": [1]}`,
		nested(maxDepth, `"["`):                    nested(maxDepth, `"["`),
		nested(maxDepth, `{"a": ["]"]}, 1`) + "{}": nested(maxDepth, `0           , 1`) + "{}",
	} {
		got, err := io.ReadAll(&depthLimiter{ReadCloser: io.NopCloser(iotest.OneByteReader(strings.NewReader(text)))})
		require.NoError(t, err)
		require.Equal(t, want, string(got))
	}
}
