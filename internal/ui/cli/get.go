package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/view"
)

func (a *app) getCommand() *cobra.Command {
	which, watching := selection{all: true}, false
	command := &cobra.Command{
		Use: "get [NAME...]", Short: "List HelmReleases and how they stand", ValidArgsFunction: a.completeNames,
		Example: a.examples("$0 get -A", "$0 get --watch -l team=shop", "$0 get web -o yaml"),
		RunE: func(command *cobra.Command, names []string) error {
			return a.get(command.Context(), which, names, watching)
		},
	}
	which.addFlags(command.Flags())
	command.Flags().BoolVarP(&watching, "watch", "w", false, "go on, with a line for each change")
	a.addFormats(command, "wide", "name")
	return command
}

func (a *app) get(ctx context.Context, which selection, names []string, watching bool) error {
	clients, err := a.connect()
	if err != nil {
		return err
	}
	chosen, err := a.choose(ctx, clients, which, names)
	if err != nil {
		return err
	}
	t := a.newTable(which.everywhere, chosen, watching)
	switch {
	case watching:
		return a.watch(ctx, clients, which, names, chosen, t)
	case a.structured() && len(names) == 1:
		return a.printStructured(chosen[0].Object())
	case a.structured():
		list := objectList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: []runtime.Object{}}
		for _, hr := range chosen {
			list.Items = append(list.Items, hr.Object())
		}
		return a.printStructured(list)
	case len(chosen) == 0 && which.everywhere:
		a.err.printf("No HelmReleases found.\n")
	case len(chosen) == 0:
		a.err.printf("No HelmReleases found in namespace %s.\n", a.namespace())
	}
	for _, hr := range chosen {
		t.print(hr, hr.State)
	}
	return nil
}

func (a *app) watch(ctx context.Context, clients *cluster.Clients, which selection, names []string, chosen []*view.HelmRelease, t *table) error {
	shown := map[types.UID]view.State{}
	show := func(hr *view.HelmRelease, deleted bool) bool {
		now := hr.State
		if deleted {
			now = view.State{Ready: metav1.ConditionUnknown, Reason: view.ReasonDeleted}
		}
		named := len(names) == 0 || slices.ContainsFunc(chosen, func(other *view.HelmRelease) bool { return other.Ref == hr.Ref })
		if !named || shown[hr.UID] == now {
			return false
		}
		shown[hr.UID] = now
		if !a.structured() {
			t.print(hr, now)
			return false
		}
		if a.format == "yaml" {
			a.out.printf("---\n")
		}
		return a.printStructured(hr.Object()) != nil
	}
	for _, hr := range chosen {
		show(hr, false)
	}
	apis, err := view.Listable(ctx, clients, a.api.chosen(), a.scope(which))
	if err != nil {
		return err
	}
	if err := view.Watch(ctx, clients, apis, a.scope(which), which.labels, chosen, show); ctx.Err() == nil {
		return err
	}
	return nil
}

// objectList is a List, as kubectl prints several objects.
type objectList struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ListMeta  `json:"metadata"`
	Items           []runtime.Object `json:"items"`
}
