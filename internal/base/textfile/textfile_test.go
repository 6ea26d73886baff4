package textfile

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestOnlyAByteOrderMarkChangesAFile(t *testing.T) {
	for saved, want := range map[string]string{
		"": "", "a": "a", "\ufeff": "", "\ufeffÅ\r\n": "Å\r\n", "a\ufeff": "a\ufeff",
		"\xff\xfe\xc5\x00\n\x00": "Å\n", "\xfe\xff\x00\xc5\x00\n": "Å\n",
		"\xc5se": "\xc5se", "\ufeff\xc5se": "\xc5se", "a\x00b\x00": "a\x00b\x00",
	} {
		require.Equal(t, want, string(Decode([]byte(saved))), "%q", saved)
		streamed, err := io.ReadAll(NewReader(iotest.OneByteReader(strings.NewReader(saved))))
		require.NoError(t, err)
		require.Equal(t, want, string(streamed), "%q", saved)
	}
}
