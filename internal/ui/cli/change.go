package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ui/patch"
	"github.com/helmoperator/helm-operator/internal/view"
)

// onSelected gives a command the flags that select HelmReleases, and has it run act on those.
func (a *app) onSelected(command *cobra.Command, act func(context.Context, *cluster.Clients, []*view.HelmRelease) error) *cobra.Command {
	var which selection
	which.addFlags(command.Flags())
	command.Flags().BoolVar(&which.all, "all", false, "all HelmReleases of the namespace")
	command.ValidArgsFunction = a.completeNames
	command.RunE = func(command *cobra.Command, names []string) error {
		clients, err := a.connect()
		if err != nil {
			return err
		}
		chosen, err := a.choose(command.Context(), clients, which, names)
		if err != nil || len(chosen) == 0 {
			return cmp.Or(err, errors.New("no HelmRelease matches"))
		}
		return act(command.Context(), clients, chosen)
	}
	return command
}

func (a *app) suspendCommand(suspend bool) *cobra.Command {
	verb, done, summary := "resume", "resumed", "Let suspended HelmReleases change again"
	if suspend {
		verb, done, summary = "suspend", "suspended", "Leave the releases of HelmReleases as they are"
	}
	return a.onSelected(&cobra.Command{
		Use: verb + " NAME...", Short: summary, Example: a.examples("$0 "+verb+" web", "$0 "+verb+" --all -n shop"),
	}, func(ctx context.Context, clients *cluster.Clients, chosen []*view.HelmRelease) error {
		for _, hr := range chosen {
			if err := patch.Suspend(hr, suspend).Apply(ctx, clients); err != nil {
				return err
			}
			a.out.printf("%s %s\n", hr.Key(), done)
		}
		return nil
	})
}

// confirm asks a question at a terminal. In a script, where nobody can answer, it says yes.
func (a *app) confirm(ctx context.Context, question string) bool {
	if file, ok := a.in.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return true
	}
	a.err.printf("%s [y/N] ", redact.Presentable(question))
	answer, _ := bufio.NewReader(interruptible(ctx, a.in)).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
