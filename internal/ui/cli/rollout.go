package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/helmoperator/helm-operator/internal/view"
)

func (a *app) rolloutCommand() *cobra.Command {
	which := selection{all: true}
	status := &cobra.Command{
		Use: "status [-l LABELS]", Short: "Show how far a change has come through its stages", Args: takes(0, 0),
		Long: "Show HelmReleases in the order in which dependsOn lets a change reach them.\n\n" +
			"It exits with 0 if all stages are done, and with 1 if one has stopped the rollout,\nor is not through yet.",
		Example: a.examples("$0 rollout status -l app=web -A"),
		RunE:    func(command *cobra.Command, _ []string) error { return a.rolloutStatus(command.Context(), which) },
	}
	which.addFlags(status.Flags())
	a.addFormats(status)
	rollout := &cobra.Command{
		Use: "rollout", Short: "Look at a staged rollout", Example: status.Example,
		RunE: func(*cobra.Command, []string) error { return fmt.Errorf("write it as: %s", status.UseLine()) },
	}
	rollout.AddCommand(status)
	return rollout
}

func (a *app) rolloutStatus(ctx context.Context, which selection) error {
	clients, err := a.connect()
	if err != nil {
		return err
	}
	chosen, err := a.choose(ctx, clients, which, nil)
	if err != nil || len(chosen) == 0 {
		return cmp.Or(err, errors.New("no HelmRelease matches"))
	}
	rollout := view.RolloutOf(chosen, a.clock.Now())
	if a.structured() {
		err = a.printStructured(rollout)
	} else {
		printRollout(a.out, rollout, a.clock.Now())
	}
	if err == nil && rollout.State != view.RolloutDone {
		return exitCode(exitDifferent)
	}
	return err
}

var rolloutColours = map[view.RolloutState]colour{
	view.RolloutDone: green, view.RolloutSoaking: yellow, view.RolloutProgressing: yellow, view.RolloutStopped: red,
}

func printRollout(to *screen, rollout view.Rollout, now time.Time) {
	rows := []row{{cells: []string{"STAGE", "HELMRELEASE", "STATE", "STATUS", "HEALTH", "REVISION", "SOAK LEFT"}}}
	for i, stage := range rollout.Stages {
		for _, member := range stage.HelmReleases {
			var left string
			if !member.SoakEnds.IsZero() {
				left = duration.HumanDuration(member.SoakEnds.Sub(now))
			}
			line := row{colour: rolloutColours[member.State], cells: []string{
				strconv.Itoa(i + 1), member.HelmRelease, string(member.State), member.Reason, member.Health, view.ShortRevision(member.Revision), left,
			}}
			if member.State != view.RolloutDone && member.State != view.RolloutSoaking {
				line.remark = member.Message
			}
			rows = append(rows, line)
		}
	}
	printRows(to, rows)
	summary := "The rollout is " + string(rollout.State)
	if rollout.State != view.RolloutDone {
		at := slices.IndexFunc(rollout.Stages, func(stage view.RolloutStage) bool { return stage.State == rollout.State })
		summary += fmt.Sprintf(" at stage %d of %d", at+1, len(rollout.Stages))
	}
	to.printf("\n%s\n", to.paint(bold, summary+"."))
}
