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
	var only stateFilter
	command := &cobra.Command{
		Use: "get [NAME...]", Short: "List HelmReleases and how they stand", ValidArgsFunction: a.completeNames,
		Example: a.examples("$0 get -A", "$0 get --failing -A", "$0 get --watch -l team=shop", "$0 get web -o yaml"),
		RunE: func(command *cobra.Command, names []string) error {
			return a.get(command.Context(), which, names, only, watching)
		},
	}
	which.addFlags(command.Flags())
	command.Flags().BoolVarP(&watching, "watch", "w", false, "go on, with a line for each change")
	command.Flags().BoolVar(&only.failing, "failing", false, "only those that have failed or are unhealthy")
	command.Flags().BoolVar(&only.waiting, "waiting", false, "only those that wait at a gate, are suspended or are rolled back")
	a.addFormats(command, "wide", "name")
	return command
}

// stateFilter is --failing and --waiting. With both, either state will do.
type stateFilter struct{ failing, waiting bool }

func (f stateFilter) excludes(hr *view.HelmRelease) bool {
	isWanted := f == stateFilter{} || (f.failing && hr.Failing()) || (f.waiting && hr.Waiting())
	return !isWanted
}

func (a *app) get(ctx context.Context, which selection, names []string, only stateFilter, watching bool) error {
	clients, err := a.connect()
	if err != nil {
		return err
	}
	chosen, err := a.choose(ctx, clients, which, names)
	if err != nil {
		return err
	}
	t := a.newTable(which.everywhere, chosen, watching)
	if watching {
		return a.watch(ctx, clients, which, names, only, chosen, t)
	}
	found := len(chosen)
	chosen = slices.DeleteFunc(chosen, only.excludes)
	switch {
	case a.structured() && len(names) == 1 && only == stateFilter{}:
		return a.printStructured(chosen[0].Object())
	case a.structured():
		list := objectList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: []runtime.Object{}}
		for _, hr := range chosen {
			list.Items = append(list.Items, hr.Object())
		}
		return a.printStructured(list)
	case len(chosen) == 0 && found > 0:
		a.err.printf("None of %s is in that state.\n", plural(found, "HelmRelease"))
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

func (a *app) watch(ctx context.Context, clients *cluster.Clients, which selection, names []string, only stateFilter, chosen []*view.HelmRelease, t *table) error {
	type line struct {
		state  view.State
		health string
	}
	shown := map[types.UID]line{}
	show := func(hr *view.HelmRelease, deleted bool) bool {
		now := hr.State
		if deleted {
			now = view.State{Ready: metav1.ConditionUnknown, Reason: view.ReasonDeleted}
		}
		named := len(names) == 0 || slices.ContainsFunc(chosen, func(other *view.HelmRelease) bool { return other.Ref == hr.Ref })
		last, wasShown := shown[hr.UID]
		// One that leaves the filter's states gets a last line, so that its earlier one does not stand.
		if !named || last == (line{now, hr.Health()}) || (only.excludes(hr) && !wasShown) {
			return false
		}
		shown[hr.UID] = line{now, hr.Health()}
		if only.excludes(hr) {
			delete(shown, hr.UID)
		}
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
