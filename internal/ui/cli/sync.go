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
	"github.com/helmoperator/helm-operator/internal/view"
)

func (a *app) syncCommand() *cobra.Command {
	var (
		wait    bool
		timeout time.Duration
	)
	command := a.onSelected(&cobra.Command{
		Use: "sync NAME...", Short: "Fetch and release now, with the retries started afresh",
		Example: a.examples("$0 sync web --wait", "$0 sync --all -A"),
	}, func(ctx context.Context, clients *cluster.Clients, chosen []*view.HelmRelease) error {
		request := a.clock.Now().UTC().Format(time.RFC3339Nano)
		for _, hr := range chosen {
			if err := patch(ctx, clients, hr, requestingSync(hr, request)); err != nil {
				return err
			}
			if hr.Suspend && !wait {
				a.out.printf("%s is suspended, and stays as it is\n", hr.Key())
			} else {
				a.out.printf("%s: sync requested\n", hr.Key())
			}
		}
		if !wait {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return a.awaitSync(ctx, clients, chosen)
	})
	command.Flags().BoolVar(&wait, "wait", false, "show progress until each is ready; exit with 1 if one fails or is held")
	command.Flags().DurationVar(&timeout, "timeout", 10*time.Minute, "how long to wait")
	return command
}

// awaitSync shows progress until each HelmRelease is ready, has failed or is held. chosen
// holds them as they were before the request.
func (a *app) awaitSync(ctx context.Context, clients *cluster.Clients, chosen []*view.HelmRelease) error {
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
		if now.Held() || now.Ready == metav1.ConditionFalse {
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
