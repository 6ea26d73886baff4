package notify

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestChartTextStaysInsideItsCodeBlock(t *testing.T) {
	pieces := []string{"```", "`", "<!channel>", "<https://example.com|click>", "&", "@here", "\n", "*bold*", "é", strings.Repeat("<", 400)}
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var m message
		for range 1 + random.IntN(2)*random.IntN(40) {
			var text strings.Builder
			for range random.IntN(30) {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			m.Events = append(m.Events, event{Kind: model.NotifyFailed, Message: text.String()})
		}
		text := m.slackText()
		require.Regexp(t, "^helm-operator: \\d+ failed\n```\n[^`<>]+```$", text)
		require.Less(t, len(text), 4000)
		require.True(t, utf8.ValidString(text))
	}
}

func TestADigestHasTheUrgentFirst(t *testing.T) {
	m := message{Cluster: "live", Dropped: 2}
	for range 100 {
		m.Events = append(m.Events, event{Kind: model.NotifyReleased, Namespace: "shop", Name: "web", Message: "it is deployed"})
	}
	m.Events = append(m.Events, event{Kind: model.NotifyRolledBack, Namespace: "shop", Name: "db", Message: "it\nfailed"})
	require.Regexp(t, "(?s)^helm-operator in live: 1 rolled back, 100 released, 2 more that could not be delivered\n"+
		"```\n00:00:00 shop/db: rolled-back\n  it failed\n.*\nand 3\\d more\n```$", m.slackText())
}
