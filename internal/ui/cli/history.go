package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/pkg/release"
)

func (a *app) historyCommand() *cobra.Command {
	var compare bool
	command := &cobra.Command{
		Use: "history NAME [--diff [FROM [TO]]]", Short: "List the revisions of a release, or compare two", Args: takes(1, 3), ValidArgsFunction: a.completeNames,
		Long:    "List the revisions of a release, or compare the values and manifests of two.\nTO is the latest by default, and FROM the one before it. Secrets are masked.",
		Example: a.examples("$0 history web", "$0 history web --diff 4 7"),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 1 && !compare {
				return errors.New("to compare revisions, write --diff before them")
			}
			revisions, err := parseRevisions(args[1:])
			if err != nil {
				return err
			}
			return a.history(command.Context(), args[0], compare, revisions)
		},
	}
	command.Flags().BoolVar(&compare, "diff", false, "show how two revisions differ")
	a.addFormats(command)
	return command
}

func parseRevisions(args []string) (revisions []int, _ error) {
	for _, arg := range args {
		revision, err := strconv.ParseInt(arg, 10, 32)
		if err != nil || revision < 1 {
			return nil, fmt.Errorf("%q is not the number of a revision", arg)
		}
		revisions = append(revisions, int(revision))
	}
	return revisions, nil
}

func (a *app) history(ctx context.Context, name string, compare bool, revisions []int) error {
	clients, err := a.connect()
	if err != nil {
		return err
	}
	hr, err := a.find(ctx, clients, name)
	if err != nil {
		return err
	}
	records, err := view.ReadRecords(ctx, clients, hr)
	switch {
	case err != nil:
		return err
	case compare:
		return a.compareRevisions(ctx, records, revisions)
	case a.structured():
		return a.printStructured(records.Details())
	}
	printHistory(a.out, records.Details())
	return nil
}

func (a *app) compareRevisions(ctx context.Context, records *view.Records, given []int) error {
	revisions := []int{records.Before(records.Latest()), records.Latest()}
	copy(revisions, given)
	if revisions[0] == 0 {
		return fmt.Errorf("revision %d is the only one", records.Latest())
	}
	comparison, err := records.Compare(ctx, revisions[0], revisions[1])
	switch {
	case err != nil:
		return err
	case a.structured():
		return a.printStructured(comparison)
	}
	printComparison(a.out, comparison)
	return nil
}

func printHistory(to *screen, revisions []view.RevisionDetails) {
	rows := []row{{cells: []string{"REVISION", "TIME", "OUTCOME", "CHART", "COMMIT", "CAUSE", "APPROVAL"}}}
	for _, each := range revisions {
		cause := strings.ReplaceAll(each.Cause, "-", " ")
		if each.Restored != 0 && each.Cause == view.CauseByHand {
			cause += fmt.Sprint(", rollback to ", each.Restored)
		} else if each.Restored != 0 {
			cause += fmt.Sprint(" to ", each.Restored)
		}
		line := row{remark: each.Failure, cells: []string{
			strconv.Itoa(each.Revision), each.Time.Format(time.RFC3339), each.Status, strings.Trim(each.Chart+"-"+each.ChartVersion, "-"),
			view.ShortRevision(each.Commit), cause, cmp.Or(each.ApprovedBy, each.ApprovedPlan),
		}}
		if each.Failure != "" || each.Status == "failed" {
			line.colour = red
		}
		rows = append(rows, line)
	}
	printRows(to, rows)
}

// printComparison has the deletions come first among the objects, as a plan does.
func printComparison(to *screen, comparison *release.Comparison) {
	f := &chartsync.Forecast{Plan: comparison.Plan}
	to.hang("", bold, fmt.Sprintf("From revision %d to %d: %s", comparison.From, comparison.To, f.Summary()))
	lostData, _ := deletionsOf(f)
	for _, lost := range lostData {
		to.hang("  deletes  ", red, lost)
	}
	for _, note := range f.Notes {
		to.hang("  note     ", plain, note)
	}
	if comparison.Values != "" {
		to.printf("\n%s\n", to.paint(bold, "# values"))
		printHunks(to, comparison.Values)
	}
	diffs := newDiffPrinter(false)
	for _, change := range view.ByRisk(&f.Plan) {
		diffs.print(to, f, change)
	}
}
