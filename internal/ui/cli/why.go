package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
)

// historyShown keeps the explanation to one screen.
const historyShown = 4

// explanation is what `why` prints as JSON or YAML.
type explanation struct {
	view.Explanation
	Next struct {
		Text     string   `json:"text"`
		Commands []string `json:"commands,omitempty"`
	} `json:"next"`
}

func (a *app) whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "why NAME", Short: "Explain how a HelmRelease stands, and what to do next", Args: takes(1, 1), ValidArgsFunction: a.completeNames,
		Example: a.examples("$0 why web -n shop"),
		RunE:    func(command *cobra.Command, args []string) error { return a.why(command.Context(), args[0]) },
	}
	a.addFormats(command)
	return command
}

func (a *app) why(ctx context.Context, name string) error {
	clients, err := a.connect()
	if err != nil {
		return err
	}
	hr, err := a.find(ctx, clients, name)
	if err != nil {
		return err
	}
	return a.printExplanation(view.Why(ctx, clients, hr, a.clock.Now()))
}

func (a *app) printExplanation(e view.Explanation) error {
	if !a.structured() {
		a.explain(e)
		return nil
	}
	structured := explanation{Explanation: e}
	structured.Next.Text = e.Next.Text
	for _, command := range e.Next.Commands {
		structured.Next.Commands = append(structured.Next.Commands, a.commandLine(command))
	}
	return a.printStructured(structured)
}

func (a *app) explain(e view.Explanation) {
	row := func(label string, c colour, text string) {
		if text != "" {
			a.out.hang(fmt.Sprintf("%-12s", label), c, text)
		}
	}
	row("HelmRelease", bold, e.HelmRelease)
	row("Release", plain, e.Release)
	row("Source", plain, e.Source)
	revision := cmp.Or(view.ShortRevision(e.Revision), "none released")
	if e.Attempted != "" && e.Attempted != e.Revision {
		revision += "; last tried " + view.ShortRevision(e.Attempted)
	}
	row("Revision", plain, revision)
	row("Status", colourOf(view.State{Ready: e.Ready, Reason: e.Reason}), fmt.Sprintf("%s (Ready: %s)", e.Reason, e.Ready))
	row("", plain, e.Message)
	if !strings.Contains(e.Message, e.LastError) {
		row("Last error", plain, e.LastError)
	}
	if e.Drift != e.Message {
		row("Drift", yellow, e.Drift)
	}
	row("Health", red, e.Health)
	for _, warning := range e.Warnings {
		row("Warning", yellow, warning)
	}
	label, unknownAction := "History", model.Action("by hand")
	if e.API == model.FluxV2 {
		// helm-controller may have made it.
		unknownAction = "-"
	}
	row(label, plain, e.HistoryError)
	for _, entry := range e.History[max(0, len(e.History)-historyShown):] {
		row(label, plain, fmt.Sprintf("%-3d %-16s %-9s %s ago", entry.Revision, entry.Status, cmp.Or(entry.Action, unknownAction), a.age(entry.Written)))
		label = ""
	}
	row("Next", plain, e.Next.Text)
	a.printCommands(e.Next.Commands)
}
