package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-kit/log"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/clock"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/base/logging"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// Exit codes, as those of kubectl diff.
const (
	exitDifferent = 1
	exitTrouble   = 2
)

// exitCode is the error of a command that has printed its result, and only has to exit
// with this code.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprint("exit code ", int(e)) }

// The names under which kubectl finds the plugin and its completion.
const (
	pluginName     = "kubectl-helm_operator"
	completionName = "kubectl_complete-helm_operator"
)

// app is one invocation.
type app struct {
	// name is how the user calls the program.
	name      string
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
	in        io.Reader
	out, err  *screen
	format    string
	api       apiFlag
	clock     clock.PassiveClock
	readFlags view.FlagReader
}

// Run runs the command that args name, where args[0] is the program. If they name no
// command they are meant for the daemon: Run then does nothing, and handled is false.
func Run(ctx context.Context, args []string, version string, readFlags view.FlagReader) (code int, handled bool) {
	a := &app{
		name: "helm-operator", rules: clientcmd.NewDefaultClientConfigLoadingRules(),
		in: os.Stdin, out: newScreen(os.Stdout), err: newScreen(os.Stderr), clock: clock.RealClock{}, readFlags: readFlags,
	}
	program, args := filepath.Base(args[0]), args[1:]
	plugin := program == pluginName || program == completionName
	if plugin {
		a.name = "kubectl helm-operator"
	}
	if program == completionName {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := a.root(version)
	if command, _, _ := root.Find(args); !plugin && command == root && (len(args) == 0 || strings.HasPrefix(args[0], "-")) {
		return 0, false
	}
	logging.CaptureLibraries(log.NewNopLogger())
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code), true
	}
	a.err.hang("error: ", red, err.Error())
	return exitTrouble, true
}

// Summary lists the commands, for the daemon's --help.
func Summary() string {
	var text strings.Builder
	for _, command := range (&app{rules: &clientcmd.ClientConfigLoadingRules{}}).root("").Commands() {
		fmt.Fprintf(&text, "  %-11s %s\n", command.Name(), command.Short)
	}
	return text.String()
}

// The help lists the commands in the order in which root adds them.
func init() { cobra.EnableCommandSorting = false }

func (a *app) root(version string) *cobra.Command {
	root := &cobra.Command{
		Use: "helm-operator", Short: "Preview, inspect and steer HelmReleases", Version: version,
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: a.name}, SilenceErrors: true, SilenceUsage: true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 80 "))
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, command.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.StringVarP(&a.overrides.Context.Namespace, "namespace", "n", "", "namespace; by default the context's")
	flags.StringVar(&a.overrides.CurrentContext, "context", "", "context of the kubeconfig")
	flags.StringVar(&a.rules.ExplicitPath, "kubeconfig", "", "path of a kubeconfig")
	flags.StringVar(&a.overrides.AuthInfo.Impersonate, "as", "", "user to act as")
	flags.Var(&a.api, "api", "only the HelmReleases of flux-v1 or of flux-v2; by default both")
	_ = root.RegisterFlagCompletionFunc("namespace", a.completeNamespaces) // It fails only for a flag that does not exist.
	_ = root.RegisterFlagCompletionFunc("context", a.completeContexts)
	_ = root.RegisterFlagCompletionFunc("api", cobra.FixedCompletions([]string{chartsync.APIFluxV1, chartsync.APIFluxV2}, cobra.ShellCompDirectiveNoFileComp))
	root.AddCommand(a.planCommand(), a.lintCommand(), a.getCommand(), a.whyCommand(), a.historyCommand(), a.syncCommand(),
		a.suspendCommand(true), a.suspendCommand(false), a.approveCommand(), a.rollbackCommand(), a.rolloutCommand(), a.preflightCommand(), a.uiCommand())
	root.InitDefaultCompletionCmd()
	return root
}

// takes is cobra.RangeArgs with a message that shows how the command is written.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("write it as: %s", command.UseLine())
		}
		return nil
	}
}

// examples fills in the program's name for each $0.
func (a *app) examples(lines ...string) string {
	return "  " + strings.ReplaceAll(strings.Join(lines, "\n  "), "$0", a.name)
}

// addFormats adds -o, for JSON, YAML and any further formats.
func (a *app) addFormats(command *cobra.Command, more ...string) {
	formats := append([]string{"json", "yaml"}, more...)
	command.Flags().StringVarP(&a.format, "output", "o", "", "format: "+strings.Join(formats, ", "))
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // It fails only for a flag that does not exist.
	command.PreRunE = func(*cobra.Command, []string) error {
		if a.format != "" && !slices.Contains(formats, a.format) {
			return fmt.Errorf("there is no format %q: use %s", a.format, strings.Join(formats, ", "))
		}
		return nil
	}
}

func (a *app) structured() bool { return a.format == "json" || a.format == "yaml" }

func (a *app) printStructured(value any) error {
	text, err := json.MarshalIndent(value, "", "    ")
	if a.format == "yaml" {
		text, err = yaml.Marshal(value)
	}
	a.out.printf("%s\n", bytes.TrimSuffix(text, []byte("\n")))
	return err
}
