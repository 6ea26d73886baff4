package election

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEnteringTheRegister(t *testing.T) {
	me, other, asked := entry{Process: "me"}, entry{Process: "other"}, entry{Process: "other", Asked: "earlier"}
	askedNow := entry{Process: "other", Asked: "now"}
	for name, c := range map[string]struct {
		namespace                string
		stored, unanswered, want register
	}{
		"alone":                       {"", register{}, nil, register{"": me}},
		"a restart":                   {"", register{"": me}, nil, register{"": me}},
		"a restart with other flags":  {"red", register{"": me}, nil, register{"red": me}},
		"answering":                   {"", register{"": {Process: "me", Asked: "earlier"}}, nil, register{"": me}},
		"beside another namespace":    {"red", register{"blue": other}, nil, register{"blue": other, "red": me}},
		"the same namespace":          {"red", register{"red": other}, nil, register{"red": askedNow}},
		"one namespace against all":   {"red", register{"": other}, nil, register{"": askedNow}},
		"all namespaces against one":  {"", register{"red": other}, nil, register{"red": askedNow}},
		"a question that is open":     {"", register{"": asked}, nil, register{"": asked}},
		"a question that is overdue":  {"", register{"": asked}, register{"": asked}, register{"": me}},
		"answered, and asked again":   {"", register{"": askedNow}, register{"": asked}, register{"": askedNow}},
		"one is gone and one answers": {"", register{"red": asked, "blue": other}, register{"red": asked, "blue": asked}, register{"blue": askedNow}},
	} {
		changed, entered := c.stored.enter(c.namespace, "me", c.unanswered, "now")
		require.Equal(t, c.want, changed, name)
		require.Equal(t, c.want[c.namespace] == me, entered, name)
	}
}

func TestWhoHasAnswered(t *testing.T) {
	asked := register{"": {Process: "other", Asked: "earlier"}}
	require.Empty(t, asked.answerer("red", "me", asked))
	require.Empty(t, register{"": {Process: "other"}}.answerer("red", "me", nil), "it was never asked")
	require.Empty(t, register{"": {Process: "third"}}.answerer("red", "me", asked), "nor was its successor")
	require.Equal(t, "other", register{"": {Process: "other"}}.answerer("red", "me", asked))
	require.Equal(t, "other", register{"": {Process: "other", Asked: "by a third"}}.answerer("red", "me", asked))
}

func TestDamagedRegisterIsEmpty(t *testing.T) {
	for _, text := range []string{"", "null", "[1]", `{"": 1}`} {
		require.Equal(t, register{}, decodeRegister(text), text)
	}
}
