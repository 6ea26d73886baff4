package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

func (a *app) syncCommand() *cobra.Command {
	var (
		wait    bool
		timeout time.Duration
	)
	command := a.steering(&cobra.Command{
		Use: "sync NAME...", Short: "Fetch and release now, with the retries started afresh",
		Example: a.examples("$0 sync web --wait", "$0 sync --all -A"),
	}, func(ctx context.Context, clients *cluster.Clients, chosen []*v1.HelmRelease) error {
		request := time.Now().UTC().Format(time.RFC3339Nano)
		for _, hr := range chosen {
			if err := patch(ctx, clients, hr, map[string]string{v1.RequestedAtAnnotation: request}, nil); err != nil {
				return err
			}
			if hr.Spec.Suspend && !wait {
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

// awaitSync takes the HelmReleases as they were before the request.
func (a *app) awaitSync(ctx context.Context, clients *cluster.Clients, chosen []*v1.HelmRelease) error {
	before, shown, namespace := map[types.UID]*v1.HelmRelease{}, map[types.UID]state{}, chosen[0].Namespace
	for _, hr := range chosen {
		if before[hr.UID] = hr; hr.Namespace != namespace {
			namespace = metav1.NamespaceAll
		}
	}
	started, result := time.Now(), error(nil)
	err := follow(ctx, clients, namespace, "", func(hr *v1.HelmRelease, deleted bool) bool {
		now, request := stateOf(hr), hr.Annotations[v1.RequestedAtAnnotation]
		// Someone else's later request answers ours too.
		if before[hr.UID] == nil || request == before[hr.UID].Annotations[v1.RequestedAtAnnotation] || (request != hr.Status.LastHandledReconcileAt && !deleted) {
			return false
		}
		if deleted {
			now = state{metav1.ConditionFalse, "Deleted", "the HelmRelease is gone"}
		}
		if shown[hr.UID] != now {
			shown[hr.UID] = now
			a.out.hang(fmt.Sprintf("%5.1fs  ", time.Since(started).Seconds()), now.colour(), fmt.Sprintf("%s: %s: %s", hr.Key(), now.reason, now.message))
		}
		held := slices.Contains([]string{v1.ReasonSuspended, v1.ReasonAwaitingApproval, v1.ReasonOutsideWindow}, now.reason)
		if held || now.ready == metav1.ConditionFalse {
			result = exitCode(exitDifferent)
		}
		if held || now.ready != metav1.ConditionUnknown {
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
