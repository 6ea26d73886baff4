package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// steering is the shape of the commands that change some HelmReleases.
func (a *app) steering(command *cobra.Command, act func(context.Context, *cluster.Clients, []*v1.HelmRelease) error) *cobra.Command {
	var which selection
	which.addFlags(command.Flags())
	command.Flags().BoolVar(&which.all, "all", false, "all HelmReleases of the namespace")
	command.ValidArgsFunction = a.completeNames
	command.RunE = func(command *cobra.Command, names []string) error {
		clients, err := a.connect()
		if err != nil {
			return err
		}
		chosen, err := a.choose(command.Context(), clients, which, names)
		if err != nil || len(chosen) == 0 {
			return cmp.Or(err, errors.New("no HelmRelease matches"))
		}
		return act(command.Context(), clients, chosen)
	}
	return command
}

// patch changes the very HelmRelease that was read, and no successor of its name.
func patch(ctx context.Context, clients *cluster.Clients, hr *v1.HelmRelease, annotations map[string]string, spec map[string]any) error {
	metadata := map[string]any{"uid": hr.UID}
	fields := map[string]any{"metadata": metadata}
	if annotations != nil {
		metadata["annotations"] = annotations
	}
	if spec != nil {
		fields["spec"] = spec
	}
	body, err := json.Marshal(fields)
	if err == nil {
		_, err = clients.HelmReleases(hr.Namespace).Patch(ctx, hr.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: "helm-operator-cli"})
	}
	return err
}

func (a *app) suspendCommand(suspend bool) *cobra.Command {
	// Resuming removes the field, which leaves the object as it was applied.
	verb, done, summary, value := "resume", "resumed", "Let suspended HelmReleases change again", any(nil)
	if suspend {
		verb, done, summary, value = "suspend", "suspended", "Leave the releases of HelmReleases as they are", true
	}
	return a.steering(&cobra.Command{
		Use: verb + " NAME...", Short: summary, Example: a.examples("$0 "+verb+" web", "$0 "+verb+" --all -n shop"),
	}, func(ctx context.Context, clients *cluster.Clients, chosen []*v1.HelmRelease) error {
		for _, hr := range chosen {
			if err := patch(ctx, clients, hr, nil, map[string]any{"suspend": value}); err != nil {
				return err
			}
			a.out.printf("%s %s\n", hr.Key(), done)
		}
		return nil
	})
}

func (a *app) approveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "approve NAME [ID]", Short: "Let a change go ahead that waits for approval", Args: takes(1, 2), ValidArgsFunction: a.completeNames,
		Long: "Let a change go ahead that waits for approval.\n\nGive the id that plan showed you: if the change has become another since, nothing\n" +
			"is approved. Without an id, the plan that is waiting now is approved.",
		Example: a.examples("$0 plan web", "$0 approve web 3f9c0a1b22de4c07"),
		RunE: func(command *cobra.Command, args []string) error {
			return a.approve(command.Context(), args[0], strings.Join(args[1:], ""))
		},
	}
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
	plan := hr.Status.Plan
	switch {
	case !needsApproval(hr):
		return fmt.Errorf("%s needs no approval: its spec.approval is not Manual, and the operator holds no change for one", hr.Key())
	case plan == nil:
		return fmt.Errorf("%s has no plan waiting: see %s", hr.Key(), a.commandFor(hr.Key(), "why"))
	case id != "" && id != plan.ID:
		return fmt.Errorf("the plan that is waiting is %s, not %s: see %s", plan.ID, id, a.commandFor(hr.Key(), "plan"))
	case id == "" && !a.confirm(ctx, fmt.Sprintf("Approve plan %s (%s)?", plan.ID, plan.Summary)):
		return errors.New("nothing was approved")
	}
	if err := patch(ctx, clients, hr, map[string]string{v1.ApproveAnnotation: plan.ID}, nil); err != nil {
		return err
	}
	a.out.hang("", plain, fmt.Sprintf("%s: plan %s (%s) approved", hr.Key(), plan.ID, plan.Summary))
	return nil
}

// confirm asks only where there is someone to answer.
func (a *app) confirm(ctx context.Context, question string) bool {
	if file, ok := a.in.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return true
	}
	a.err.printf("%s [y/N] ", redact.Presentable(question))
	answer, _ := bufio.NewReader(interruptible(ctx, a.in)).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
