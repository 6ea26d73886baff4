package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ui/patch"
	"github.com/helmoperator/helm-operator/internal/view"
)

func (a *app) approveCommand() *cobra.Command {
	var which selection
	command := &cobra.Command{
		Use: "approve (NAME [ID] | -l LABELS | --all)", Short: "Let changes go ahead that wait for approval", Args: takes(0, 2), ValidArgsFunction: a.completeNames,
		Long: "Let changes go ahead that wait for approval.\n\nGive the id that plan showed you: if the change has become another since, nothing\n" +
			"is approved. Without an id, the plan that is waiting now is approved.\n\n" +
			"With -l or --all it lists the waiting plans, asks once, and approves those ids.",
		Example: a.examples("$0 plan web", "$0 approve web 3f9c0a1b22de4c07", "$0 approve -l team=shop -A"),
		RunE: func(command *cobra.Command, args []string) error {
			switch many := which.all || which.labels != ""; {
			case len(args) > 0 && (many || which.everywhere):
				return errors.New("give either a name, or -l or --all")
			case many:
				return a.approveMany(command.Context(), which)
			case len(args) == 0:
				return errors.New("name a HelmRelease, or pass --all or -l")
			}
			return a.approve(command.Context(), args[0], strings.Join(args[1:], ""))
		},
	}
	which.addFlags(command.Flags())
	command.Flags().BoolVar(&which.all, "all", false, "all HelmReleases of the namespace")
	return command
}

func (a *app) approve(ctx context.Context, name, id string) error {
	clients, err := a.connect()
	if err != nil {
		return err
	}
	hr, err := a.find(ctx, clients, name)
	if err != nil {
		return err
	}
	plan := hr.Reported.Plan
	switch {
	case !hr.NeedsApproval():
		return fmt.Errorf("%s needs no approval: its %s is not Manual, and the operator holds no change for one", hr.Key(), hr.API().ApprovalSetting)
	case plan == nil:
		return fmt.Errorf("%s has no plan waiting: see %s", hr.Key(), a.commandFor(hr, "why"))
	case id != "" && id != plan.ID:
		return fmt.Errorf("the plan that is waiting is %s, not %s: see %s", plan.ID, id, a.commandFor(hr, "plan"))
	case id == "" && !a.confirm(ctx, fmt.Sprintf("Approve plan %s (%s)?", plan.ID, plan.Summary)):
		return errors.New("nothing was approved")
	}
	return a.approveShown(ctx, clients, hr, view.UserName(ctx, clients))
}

// approveShown approves the plan that hr had when it was read. If another has taken its place, that one goes on waiting.
func (a *app) approveShown(ctx context.Context, clients *cluster.Clients, hr *view.HelmRelease, approver string) error {
	plan := hr.Reported.Plan
	if err := patch.Approve(hr, plan.ID, approver).Apply(ctx, clients); err != nil {
		return err
	}
	a.out.hang("", plain, fmt.Sprintf("%s: plan %s (%s) approved", hr.Key(), plan.ID, plan.Summary))
	return nil
}

func (a *app) approveMany(ctx context.Context, which selection) error {
	clients, err := a.connect()
	if err != nil {
		return err
	}
	shown, err := a.choose(ctx, clients, which, nil)
	if err != nil {
		return err
	}
	shown = slices.DeleteFunc(shown, func(hr *view.HelmRelease) bool { return !hr.AwaitsApproval() })
	if len(shown) == 0 {
		a.err.printf("No plan is waiting for approval.\n")
		return nil
	}
	printWaitingPlans(a.out, shown)
	if !a.confirm(ctx, "Approve "+plural(len(shown), "plan")+"?") {
		return errors.New("nothing was approved")
	}
	var result error
	approver := view.UserName(ctx, clients)
	for _, hr := range shown {
		current, err := view.Find(ctx, clients, []view.API{hr.API()}, hr.Key())
		switch {
		case err != nil:
		case current == nil || current.Reported.Plan == nil || current.Reported.Plan.ID != hr.Reported.Plan.ID:
			a.out.hang("", yellow, fmt.Sprintf("%s: plan %s is no longer the one that is waiting, so nothing was approved", hr.Key(), hr.Reported.Plan.ID))
			result = cmp.Or(result, error(exitCode(exitDifferent)))
		default:
			err = a.approveShown(ctx, clients, hr, approver)
		}
		if err != nil {
			// One that the user may not edit must not keep the others waiting.
			a.err.hang("error: ", red, fmt.Sprintf("%s: %v", hr.Key(), err))
			result = exitCode(exitTrouble)
		}
	}
	return result
}

func printWaitingPlans(to *screen, waiting []*view.HelmRelease) {
	rows := []row{{cells: []string{"HELMRELEASE", "PLAN", "CHANGE"}}}
	for _, hr := range waiting {
		each := row{cells: []string{hr.Ref.String(), hr.Reported.Plan.ID, hr.Reported.Plan.Summary}}
		if danger := hr.Danger(); danger != "" {
			each.colour, each.remark = red, danger
		}
		rows = append(rows, each)
	}
	printRows(to, rows)
	to.printf("\n")
}
