package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ui/patch"
	"github.com/helmoperator/helm-operator/internal/view"
)

func (a *app) syncCommand() *cobra.Command {
	var (
		options patch.SyncOptions
		wait    waitFlags
	)
	command := a.onSelected(&cobra.Command{
		Use: "sync NAME...", Short: "Fetch and release now, with the retries started afresh",
		Example: a.examples("$0 sync web --wait", "$0 sync web --force --ignore-windows", "$0 sync --all -A"),
	}, func(ctx context.Context, clients *cluster.Clients, chosen []*view.HelmRelease) error {
		now := a.clock.Now()
		for _, hr := range chosen {
			if err := patch.Sync(hr, now, options).Apply(ctx, clients); err != nil {
				return err
			}
			switch {
			case hr.Suspend && !wait.enabled:
				a.out.printf("%s is suspended, and stays as it is\n", hr.Key())
			case hr.RollbackTo != 0 && !wait.enabled:
				a.out.printf("%s is rolled back, and stays at revision %d\n", hr.Key(), hr.RollbackTo)
			default:
				a.out.printf("%s: sync requested\n", hr.Key())
			}
		}
		return a.awaitSync(ctx, clients, chosen, wait, model.ReasonSucceeded)
	})
	command.Flags().BoolVar(&options.Force, "force", false, "make one revision even if nothing has changed")
	command.Flags().BoolVar(&options.IgnoreWindows, "ignore-windows", false, "let the change that is due now pass a closed window")
	wait.addTo(command, "show progress until each is ready; exit with 1 if one fails or is held")
	return command
}

// waitFlags are --wait and --timeout.
type waitFlags struct {
	enabled bool
	timeout time.Duration
}

func (w *waitFlags) addTo(command *cobra.Command, usage string) {
	command.Flags().BoolVar(&w.enabled, "wait", false, usage)
	command.Flags().DurationVar(&w.timeout, "timeout", 10*time.Minute, "how long to wait")
}

// awaitSync shows progress until each HelmRelease is ready, has failed or is held, if the flags
// ask for that. chosen holds them as they were before the request. goal is the reason of Ready
// that the request was for: any other hold is a failure.
func (a *app) awaitSync(ctx context.Context, clients *cluster.Clients, chosen []*view.HelmRelease, wait waitFlags, goal string) error {
	if !wait.enabled {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, wait.timeout)
	defer cancel()
	before, shown, namespace := map[types.UID]*view.HelmRelease{}, map[types.UID]view.State{}, chosen[0].Ref.Namespace
	for _, hr := range chosen {
		before[hr.UID] = hr
		if hr.Ref.Namespace != namespace {
			namespace = metav1.NamespaceAll
		}
	}
	started, result := a.clock.Now(), error(nil)
	err := view.Watch(ctx, clients, view.APIsOf(chosen), namespace, "", chosen, func(hr *view.HelmRelease, deleted bool) bool {
		if before[hr.UID] == nil {
			return false
		}
		// Wait until the operator has handled a request that is newer than the one before
		// ours. It need not be ours: a later one from someone else does the same work.
		handled := hr.RequestedAt != before[hr.UID].RequestedAt && hr.RequestedAt == hr.HandledRequest
		if !handled && !deleted && !hr.Progressing() {
			return false
		}
		now := hr.State
		if deleted {
			now = view.State{Ready: metav1.ConditionFalse, Reason: view.ReasonDeleted, Message: "the HelmRelease is gone"}
		}
		if shown[hr.UID] != now {
			shown[hr.UID] = now
			a.out.hang(fmt.Sprintf("%5.1fs  ", a.clock.Since(started).Seconds()), colourOf(now), fmt.Sprintf("%s: %s: %s", hr.Key(), now.Reason, now.Message))
		}
		if hr.AwaitsInput && !deleted {
			return false
		}
		if (now.Held() && now.Reason != goal) || now.Ready == metav1.ConditionFalse {
			result = exitCode(exitDifferent)
		}
		if now.Held() || now.Ready != metav1.ConditionUnknown {
			delete(before, hr.UID)
		}
		return len(before) == 0
	})
	if err != nil && len(shown) == 0 {
		return errors.New("no operator has answered: check that one runs, and that it watches this namespace and these labels")
	} else if err != nil {
		return fmt.Errorf("stopped waiting with %d not ready; the operator carries on", len(before))
	}
	return result
}
