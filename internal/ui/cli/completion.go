package cli

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

func (a *app) completeNames(command *cobra.Command, given []string, _ string) ([]string, cobra.ShellCompDirective) {
	names := sets.New[string]()
	for _, api := range a.api.chosen() {
		listed, _ := a.completeFrom(command, api.Resource(), a.namespace())
		names.Insert(listed...)
	}
	return sets.List(names.Delete(given...)), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeNamespaces(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return a.completeFrom(command, cluster.Namespaces, "")
}

// completeFrom offers nothing if anything fails: a shell has no place for an error.
func (a *app) completeFrom(command *cobra.Command, resource schema.GroupVersionResource, namespace string) (names []string, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(command.Context(), 5*time.Second)
	defer cancel()
	if clients, err := a.connect(); err == nil {
		if list, err := clients.Metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{}); err == nil {
			for _, item := range list.Items {
				names = append(names, item.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := a.kubeconfig().RawConfig()
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}
