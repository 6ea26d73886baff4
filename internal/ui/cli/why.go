package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ui/lint"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// historyShown keeps the explanation to one screen.
const historyShown = 4

// explanation is all that `why` says.
type explanation struct {
	HelmRelease string                 `json:"helmRelease"`
	Release     string                 `json:"release"`
	Ready       metav1.ConditionStatus `json:"ready"`
	Reason      string                 `json:"reason"`
	Message     string                 `json:"message"`
	Source      string                 `json:"source"`
	Revision    string                 `json:"revision,omitempty"`
	Attempted   string                 `json:"attemptedRevision,omitempty"`
	LastError   string                 `json:"lastError,omitempty"`
	Drift       string                 `json:"drift,omitempty"`
	// Warnings tell of what is amiss although Ready does not say so.
	Warnings []string        `json:"warnings,omitempty"`
	History  []release.Entry `json:"history,omitempty"`
	// HistoryError is why the history is not known.
	HistoryError string `json:"historyError,omitempty"`
	Next         advice `json:"next"`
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
	now := stateOf(hr)
	e := explanation{
		HelmRelease: hr.Key().String(), Release: hr.WantedRelease().String(), Ready: now.ready, Reason: now.reason, Message: now.message,
		Source: sourceOf(hr.Spec.Chart), Revision: hr.Status.Revision, Attempted: hr.Status.LastAttemptedRevision, Next: a.advise(hr, now),
	}
	if installed, ok := hr.InstalledRelease(); ok {
		e.Release = installed.String()
		if e.History, err = release.Log(ctx, clients, installed); err != nil {
			e.HistoryError = err.Error()
		}
	}
	if drifted := hr.Status.Condition(v1.ConditionDrifted); drifted != nil && drifted.Status != metav1.ConditionFalse {
		e.Drift = drifted.Message
	}
	e.LastError, e.Warnings = lastError(hr, e.History), warningsOf(ctx, clients, hr, now)
	if now.reason == v1.ReasonReleaseClaimConflict || now.reason == v1.ReasonChartClaimConflict {
		e.Next = a.adviseOnClaim(hr, holderOf(ctx, clients, now.message), now.reason)
	} else if now.reason == string(v1.PhaseSucceeded) && len(e.Warnings) > 0 {
		e.Next.Text = "The release is deployed. See to the warnings above."
	}
	if a.structured() {
		return a.printStructured(e)
	}
	a.explain(e, now)
	return nil
}

func warningsOf(ctx context.Context, clients *cluster.Clients, hr *v1.HelmRelease, now state) (warnings []string) {
	fetched := hr.Status.Condition(v1.ConditionChartFetched)
	if fetched != nil && fetched.Status == metav1.ConditionFalse && !strings.Contains(now.message, fetched.Message) {
		warnings = append(warnings, "the chart cannot be fetched: "+fetched.Message)
	}
	for _, key := range hr.Dependencies() {
		// Ready tells of one that is missing, and the user may not be allowed to read it.
		dependency, _ := clients.FindHelmRelease(ctx, key)
		if warning := lint.WaitWarning(dependency); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

func sourceOf(chart v1.ChartSource) string {
	if chart.Git != "" {
		return redact.Presentable(fmt.Sprintf("%s in %s at %s", cmp.Or(chart.Path, "."), chart.Git, cmp.Or(chart.Semver, chart.Ref, "its default branch")))
	}
	return redact.Presentable(fmt.Sprintf("%s %s in %s", chart.Name, cmp.Or(chart.Version, "(newest)"), chart.Repository))
}

// lastError is the present failure, or else the last one that Helm's records hold.
func lastError(hr *v1.HelmRelease, history []release.Entry) string {
	if released := hr.Status.Condition(v1.ConditionReleased); released != nil && released.Status == metav1.ConditionFalse {
		return released.Message
	}
	for _, entry := range slices.Backward(history) {
		if entry.Cause != "" && entry.Action != release.Rollback {
			return fmt.Sprintf("revision %d: %s", entry.Revision, entry.Cause)
		}
	}
	return ""
}

func (a *app) explain(e explanation, now state) {
	row := func(label string, c colour, text string) {
		if text != "" {
			a.out.hang(fmt.Sprintf("%-12s", label), c, text)
		}
	}
	row("HelmRelease", bold, e.HelmRelease)
	row("Release", plain, e.Release)
	row("Source", plain, e.Source)
	revision := cmp.Or(short(e.Revision), "none released")
	if e.Attempted != "" && e.Attempted != e.Revision {
		revision += "; last tried " + short(e.Attempted)
	}
	row("Revision", plain, revision)
	row("Status", now.colour(), fmt.Sprintf("%s (Ready: %s)", e.Reason, e.Ready))
	row("", plain, e.Message)
	if !strings.Contains(e.Message, e.LastError) {
		row("Last error", plain, e.LastError)
	}
	if e.Drift != e.Message {
		row("Drift", yellow, e.Drift)
	}
	for _, warning := range e.Warnings {
		row("Warning", yellow, warning)
	}
	label := "History"
	row(label, plain, e.HistoryError)
	for _, entry := range e.History[max(0, len(e.History)-historyShown):] {
		row(label, plain, fmt.Sprintf("%-3d %-16s %-9s %s ago", entry.Revision, entry.Status, cmp.Or(entry.Action, "by hand"), age(entry.Written)))
		label = ""
	}
	row("Next", plain, e.Next.Text)
	for _, command := range e.Next.Commands {
		// It is not wrapped, so that it can be pasted.
		a.out.printf("  %s\n", a.out.paint(cyan, redact.Presentable(command)))
	}
}
