package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ui/patch"
	"github.com/helmoperator/helm-operator/internal/view"
)

func (a *app) rollbackCommand() *cobra.Command {
	var (
		clearing bool
		wait     waitFlags
	)
	command := &cobra.Command{
		Use: "rollback NAME [REVISION]", Short: "Bring an earlier revision back, and keep it until told otherwise", Args: takes(1, 2), ValidArgsFunction: a.completeNames,
		Long: "Have the operator bring an earlier revision back. By default that is the one\nthat ran before the last change.\n\n" +
			"The release then takes no change from git until you run this with --clear.\nA rollback needs no chart source, and waits for no approval and no window.",
		Example: a.examples("$0 rollback web --wait", "$0 rollback web 4", "$0 rollback web --clear"),
		RunE: func(command *cobra.Command, args []string) error {
			revisions, err := parseRevisions(args[1:])
			if clearing && len(args) > 1 {
				err = errors.New("--clear takes no revision")
			}
			if err != nil {
				return err
			}
			return a.rollback(command.Context(), args[0], cmp.Or(revisions...), clearing, wait)
		},
	}
	command.Flags().BoolVar(&clearing, "clear", false, "follow the chart and values again")
	wait.addTo(command, "show progress until it is done; exit with 1 if it fails")
	return command
}

// rollback takes zero for the default revision.
func (a *app) rollback(ctx context.Context, name string, revision int, clearing bool, wait waitFlags) error {
	clients, err := a.connect()
	if err != nil {
		return err
	}
	hr, err := a.find(ctx, clients, name)
	if err != nil {
		return err
	}
	done, goal := "follows its chart and values again", model.ReasonSucceeded
	if !clearing {
		revision, err = a.confirmRollback(ctx, clients, hr, revision)
		done, goal = fmt.Sprintf("rollback to revision %d requested", revision), model.ReasonManualRollback
	} else if hr.RollbackTo == 0 && hr.Invalid == nil {
		a.out.printf("%s is not rolled back\n", hr.Key())
		return nil
	}
	if err != nil {
		return err
	}
	if err := patch.Rollback(hr, revision, a.clock.Now()).Apply(ctx, clients); err != nil {
		return err
	}
	a.out.printf("%s: %s\n", hr.Key(), done)
	if hr.Suspend {
		a.out.printf("It is suspended, so nothing happens until you run:\n")
		a.printCommands([]view.Command{{Verb: "resume", Target: hr.Key(), API: hr.Ref.API}})
	} else if !clearing {
		a.out.printf("It takes no change from git until you run:\n")
		a.printCommands([]view.Command{{Verb: "rollback", Args: []string{"--clear"}, Target: hr.Key(), API: hr.Ref.API}})
	}
	return a.awaitSync(ctx, clients, []*view.HelmRelease{hr}, wait, goal)
}

// confirmRollback shows what a rollback would change, and returns the revision if the user agrees.
func (a *app) confirmRollback(ctx context.Context, clients *cluster.Clients, hr *view.HelmRelease, revision int) (int, error) {
	switch {
	case hr.Deleting:
		return 0, fmt.Errorf("%s is being deleted", hr.Key())
	case hr.Installed.IsZero():
		return 0, fmt.Errorf("%s has no release: see %s", hr.Key(), a.commandFor(hr, "why"))
	}
	records, err := view.ReadRecords(ctx, clients, hr)
	switch {
	case apierrors.IsForbidden(err) && revision != 0:
		// The operator checks the revision too, and reads it with its own rights.
		a.err.hang("warning: ", yellow, "you may not read Helm's records, so the change cannot be shown")
	case apierrors.IsForbidden(err):
		return 0, errors.New("you may not read Helm's records, so name the revision to roll back to")
	case err != nil:
		return 0, err
	default:
		revision = cmp.Or(revision, records.RollbackTarget())
		if err := a.showRollback(ctx, records, revision); err != nil {
			return 0, err
		}
	}
	if !a.confirm(ctx, fmt.Sprintf("Roll %s back to revision %d?", hr.Key(), revision)) {
		return 0, errors.New("nothing was rolled back")
	}
	if err != nil {
		return revision, nil //nolint:nilerr // No change was shown, so none can be out of date.
	}
	return revision, checkStillLatest(ctx, clients, hr, records.Latest())
}

// checkStillLatest fails if the release has moved on while the user was reading. The rollback could then delete what its diff did not show.
func checkStillLatest(ctx context.Context, clients *cluster.Clients, hr *view.HelmRelease, shown int) error {
	records, err := view.ReadRecords(ctx, clients, hr)
	if err == nil && records.HasChangedSince(shown) {
		return fmt.Errorf("nothing was rolled back, since revision %d has been made meanwhile: run this again to see what would change now", records.Latest())
	}
	return err
}

func (a *app) showRollback(ctx context.Context, records *view.Records, revision int) error {
	if revision == 0 {
		return errors.New("the history has no earlier revision that was in service")
	}
	if err := records.CheckRollback(revision); err != nil {
		return err
	}
	comparison, err := records.CompareForRollback(ctx, revision)
	if err != nil {
		// A latest record that is corrupt is all the more reason to roll back.
		a.err.hang("warning: ", yellow, "the change cannot be shown: "+err.Error())
		return nil //nolint:nilerr // It has been reported.
	}
	printComparison(a.out, comparison)
	a.out.printf("\n")
	return nil
}
