package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

func (a *app) preflightCommand() *cobra.Command {
	var (
		options view.PreflightOptions
		sources string
	)
	command := &cobra.Command{
		Use: "preflight [-- OPERATOR FLAGS]", Short: "Say what taking over from Flux 2's helm-controller would do",
		Long: "Say what the operator would do to each of Flux 2's HelmReleases if it took\nhelm-controller's place, with helm-controller's flags. It only reads. Without\n" +
			"-n it looks at all namespaces.\n\nIt exits with 0 if all would stay untouched, with 1 if one would be changed or\nanything refused, and with 2 if it cannot tell.",
		Example: a.examples("$0 preflight", "$0 preflight --flux-sources=direct -o json", "$0 preflight -n shop -- --chart-claim-scope=namespace"),
		RunE: func(command *cobra.Command, flags []string) error {
			if len(flags) > 0 && command.ArgsLenAtDash() != 0 {
				return errors.New("preflight takes no names: select HelmReleases with -n and -l")
			}
			if sources != "" {
				flags = append(flags, "--flux-sources="+sources)
			}
			options.Flags = flags
			return a.preflight(command.Context(), options)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := command.Flags()
	flags.StringVarP(&options.Labels, "selector", "l", "", "only those with these labels")
	flags.StringVar(&options.FluxNamespace, "flux-namespace", "", "look for helm-controller only in this namespace")
	flags.StringVar(&sources, "flux-sources", "", "as the operator will have it: artifact (the default) or direct")
	// All namespaces are the default. The flag is accepted because the other commands need it.
	flags.BoolP("all-namespaces", "A", true, "")
	_ = flags.MarkHidden("all-namespaces") // It fails only for a flag that does not exist.
	a.addFormats(command)
	return command
}

func (a *app) preflight(ctx context.Context, options view.PreflightOptions) error {
	if a.api == chartsync.APIFluxV1 {
		return errors.New("preflight is for Flux 2's HelmReleases: for Flux v1's, use plan --all -A")
	}
	config, err := a.restConfig()
	if err != nil {
		return err
	}
	options.Namespace, options.ReadFlags, options.Now = a.overrides.Context.Namespace, a.readFlags, a.clock.Now
	options.Progress = func(done, all int) { a.err.showProgress(fmt.Sprintf("%d of %d HelmReleases read", done, all)) }
	report, err := view.Preflight(ctx, config, options)
	a.err.showProgress("")
	switch {
	case err != nil:
		return err
	case a.structured():
		err = a.printStructured(report)
	default:
		printVerdicts(a.out, report.HelmReleases)
		printSurvey(a.out, report)
	}
	return cmp.Or(err, preflightExitCode(report))
}

var verdictColours = map[chartsync.Verdict]colour{chartsync.Untouched: green, chartsync.Changed: yellow, chartsync.Refused: red, chartsync.Unknown: red}

// leastForWhy is the room below which the explanation goes under its row.
const leastForWhy = 36

func printVerdicts(to *screen, rows []view.PreflightRow) {
	if len(rows) == 0 {
		to.printf("No HelmReleases of Flux 2 found.\n")
		return
	}
	width, counts := len("HELMRELEASE"), map[chartsync.Verdict]int{}
	for _, row := range rows {
		width = max(width, len(row.HelmRelease))
		counts[row.Verdict]++
	}
	line := func(name, verdict string, c colour, why string) {
		label := fmt.Sprintf("%-*s  %-9s  ", width, name, verdict)
		if why != "" && (to.width == 0 || to.width-len(label) >= leastForWhy) {
			to.hang(label, c, why)
			return
		}
		to.printf("%-*s  %s\n", width, name, to.paint(c, verdict))
		if why != "" && c != plain {
			to.hang("  ", plain, why)
		}
	}
	line("HELMRELEASE", "VERDICT", plain, "WHY")
	for _, row := range rows {
		why := strings.Join(append([]string{row.Why}, row.Waits...), "; it ")
		line(row.HelmRelease, cmp.Or(string(row.Action), string(row.Verdict)), verdictColours[row.Verdict], why)
	}
	to.printf("\n%d untouched, %d changed, %d refused, %d unknown\n",
		counts[chartsync.Untouched], counts[chartsync.Changed], counts[chartsync.Refused], counts[chartsync.Unknown])
}

func printSurvey(to *screen, report *view.PreflightReport) {
	// remarks prints the label before the first text only.
	remarks := func(label string, c colour, texts ...string) {
		for _, text := range texts {
			to.hang(fmt.Sprintf("%-12s", label), c, text)
			label = ""
		}
	}
	for _, c := range report.Controllers {
		to.printf("\n")
		remarks("Deployment", bold, fmt.Sprintf("%s, %s", c.Deployment, plural(int(c.Replicas), "replica")))
		remarks("Carry over", plain, c.CarryOver...)
		for _, refused := range c.Refused {
			remarks("Refused", red, refused.Flag, refused.Why)
		}
	}
	to.printf("\n")
	if len(report.LiveLeases) > 0 {
		remarks("Leader", plain, "helm-controller holds "+strings.Join(report.LiveLeases, ", ")+". The operator waits until it stops.")
	} else if report.LiveLeases != nil {
		remarks("Leader", plain, "helm-controller holds no Lease. The operator would act at once.")
	}
	for _, warning := range report.Warnings {
		remarks("Warning", yellow, warning)
	}
	for _, unchecked := range report.Unchecked {
		remarks("Not known", yellow, unchecked)
	}
}

func preflightExitCode(report *view.PreflightReport) (code error) {
	if slices.ContainsFunc(report.Controllers, func(c *view.Controller) bool { return len(c.Refused) > 0 }) {
		code = exitCode(exitDifferent)
	}
	for _, row := range report.HelmReleases {
		if row.Verdict == chartsync.Unknown {
			return exitCode(exitTrouble)
		}
		if row.Verdict != chartsync.Untouched {
			code = exitCode(exitDifferent)
		}
	}
	return code
}
