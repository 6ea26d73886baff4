package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmoperator/helm-operator/internal/view"
)

func TestTextFitsTheScreenAndCannotSteerIt(t *testing.T) {
	var out strings.Builder
	narrow := &screen{Writer: &out, width: 30}
	narrow.hang("Label  ", red, "the quick brown fox jumps over \x1b[2Jthe dog")
	require.Equal(t, "Label  the quick brown fox\n       jumps over  [2Jthe dog\n", out.String())
	require.Equal(t, "one two...", narrow.clip(20, "one\ntwo three four"))
	require.Equal(t, "漢字漢...", narrow.clip(20, "漢字漢字漢字"))
	require.Equal(t, "one two three four", (&screen{}).clip(20, "one\ntwo three four"))
}

func TestOnlyATerminalGetsColourUnlessItDeclines(t *testing.T) {
	controller, terminal, err := pty.Open()
	require.NoError(t, err)
	defer controller.Close()
	defer terminal.Close()
	require.NoError(t, pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: 80}))
	file, err := os.CreateTemp(t.TempDir(), "output")
	require.NoError(t, err)
	defer file.Close()

	for name, tc := range map[string]struct {
		out           *os.File
		term, noColor string
		width         int
		painted       string
	}{
		"a terminal": {terminal, "xterm", "", 80, "\x1b[31mtext\x1b[0m"},
		"NO_COLOR":   {terminal, "xterm", "1", 80, "text"},
		"a dumb one": {terminal, "dumb", "", 80, "text"},
		"a file":     {file, "xterm", "", 0, "text"},
	} {
		t.Setenv("TERM", tc.term)
		t.Setenv("NO_COLOR", tc.noColor)
		s := newScreen(tc.out)
		require.Equal(t, tc.width, s.width, name)
		require.Equal(t, tc.painted, s.paint(red, "text"), name)
	}
}

func TestEveryCommandHasExamplesAndIsDocumented(t *testing.T) {
	var page []byte
	for _, name := range []string{"cli.md", "plan.md", "preflight.md"} {
		text, err := os.ReadFile("../../../docs/" + name)
		require.NoError(t, err)
		page = append(page, text...)
	}
	for _, command := range (&app{name: "helm-operator", rules: &clientcmd.ClientConfigLoadingRules{}}).root("").Commands() {
		require.Contains(t, string(page), "`"+command.Name(), command.Name())
		if command.Name() == "completion" {
			continue
		}
		require.Contains(t, command.Example, "helm-operator "+command.Name())
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			named := strings.Contains(string(page), "`--"+flag.Name) || (flag.Shorthand != "" && strings.Contains(string(page), "`-"+flag.Shorthand))
			require.True(t, named, flag.Name)
		})
	}
}

func TestSuggestedCommandsSurviveAShell(t *testing.T) {
	a := &app{name: "helm-operator", rules: &clientcmd.ClientConfigLoadingRules{}}
	a.overrides.CurrentContext = "it's $(live)"
	require.Equal(t, `helm-operator why web -n shop --context 'it'\''s $(live)'`, a.commandLine(view.Command{Verb: "why", Target: types.NamespacedName{Namespace: "shop", Name: "web"}}))
}
