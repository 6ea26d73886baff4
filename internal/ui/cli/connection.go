package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/view"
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
func (a *app) find(ctx context.Context, clients *cluster.Clients, name string) (*view.HelmRelease, error) {
	if kind, rest, found := strings.Cut(name, "/"); found && (strings.HasPrefix(kind, "helmrelease") || kind == "hr") {
		name = rest
	} else if found {
		return nil, fmt.Errorf("%q is not a name: write %s -n %s", name, rest, kind)
	}
	hr, err := view.Find(ctx, clients, types.NamespacedName{Namespace: a.namespace(), Name: name})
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

func (a *app) choose(ctx context.Context, clients *cluster.Clients, s selection, names []string) (chosen []*view.HelmRelease, err error) {
	switch {
	case len(names) > 0 && (s.everywhere || s.labels != ""):
		return nil, errors.New("give either names, or -A or -l")
	case len(names) == 0 && !s.all && s.labels == "":
		return nil, errors.New("name a HelmRelease, or pass --all or -l")
	case len(names) == 0:
		return view.List(ctx, clients, a.scope(s), s.labels)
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
