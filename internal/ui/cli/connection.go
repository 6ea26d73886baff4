package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

func (a *app) kubeconfig() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(a.rules, &a.overrides)
}

// namespace also works without a kubeconfig.
func (a *app) namespace() string {
	namespace, _, _ := a.kubeconfig().Namespace()
	return cmp.Or(a.overrides.Context.Namespace, namespace, metav1.NamespaceDefault)
}

func (a *app) connect() (*cluster.Clients, error) {
	config, err := a.kubeconfig().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig")
	} else if err != nil {
		return nil, err
	}
	config.QPS, config.Burst, config.WarningHandler = 100, 200, rest.NoWarnings{}
	return cluster.NewClients(config)
}

// find takes a name, also in the form that kubectl prints.
func (a *app) find(ctx context.Context, clients *cluster.Clients, name string) (*v1.HelmRelease, error) {
	if kind, rest, found := strings.Cut(name, "/"); found && (strings.HasPrefix(kind, "helmrelease") || kind == "hr") {
		name = rest
	} else if found {
		return nil, fmt.Errorf("%q is not a name: write %s -n %s", name, rest, kind)
	}
	hr, err := clients.FindHelmRelease(ctx, types.NamespacedName{Namespace: a.namespace(), Name: name})
	if hr == nil && err == nil {
		err = fmt.Errorf("there is no HelmRelease %q in namespace %s", name, a.namespace())
	}
	return hr, err
}

// selection is how a command is told which HelmReleases it is about.
type selection struct {
	all, everywhere bool
	labels          string
}

func (s *selection) addFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&s.everywhere, "all-namespaces", "A", false, "look in all namespaces")
	flags.StringVarP(&s.labels, "selector", "l", "", "only those with these labels")
}

func (a *app) scope(s selection) string {
	if s.everywhere {
		return metav1.NamespaceAll
	}
	return a.namespace()
}

func (a *app) choose(ctx context.Context, clients *cluster.Clients, s selection, names []string) (chosen []*v1.HelmRelease, err error) {
	switch {
	case len(names) > 0 && (s.everywhere || s.labels != ""):
		return nil, errors.New("give either names, or -A or -l")
	case len(names) == 0 && !s.all && s.labels == "":
		return nil, errors.New("name a HelmRelease, or pass --all or -l")
	case len(names) == 0:
		list, err := clients.HelmReleases(a.scope(s)).List(ctx, metav1.ListOptions{LabelSelector: s.labels})
		if apierrors.IsNotFound(err) {
			return nil, errors.New("the cluster has no HelmRelease CRD: install the operator first")
		}
		for i := 0; err == nil && i < len(list.Items); i++ {
			chosen = append(chosen, &list.Items[i])
		}
		return chosen, err
	}
	for _, name := range names {
		hr, err := a.find(ctx, clients, name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, hr)
	}
	return chosen, nil
}

// follow calls see with each HelmRelease as it is, and then with each change, until
// see is done or ctx ends. It rides out a restart of the API server.
func follow(ctx context.Context, clients *cluster.Clients, namespace, labels string, see func(hr *v1.HelmRelease, deleted bool) (done bool)) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	done := false
	helmReleases := cluster.NewWatch("helmreleases", &v1.HelmRelease{}, clients.HelmReleases(namespace), labels, func(*v1.HelmRelease) {})
	helmReleases.OnChange(func(before, after *v1.HelmRelease) {
		done = done || see(cmp.Or(after, before), after == nil)
		if done {
			stop()
		}
	})
	helmReleases.Run(watching)
	if done {
		return nil
	}
	return ctx.Err()
}

func (a *app) completeNames(command *cobra.Command, given []string, _ string) ([]string, cobra.ShellCompDirective) {
	names, directive := a.completeFrom(command, v1.SchemeGroupVersion.WithResource("helmreleases"), a.namespace())
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(given, name) }), directive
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
