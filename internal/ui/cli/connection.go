package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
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
	config, err := a.restConfig()
	if err != nil {
		return nil, err
	}
	return cluster.NewClients(config)
}

func (a *app) restConfig() (*rest.Config, error) {
	config, err := a.kubeconfig().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig")
	} else if err != nil {
		return nil, err
	}
	config.QPS, config.Burst, config.WarningHandler = 100, 200, rest.NoWarnings{}
	return config, nil
}

// apiFlag is --api. It is empty for both APIs.
type apiFlag string

func (f *apiFlag) Type() string   { return "name" }
func (f *apiFlag) String() string { return string(*f) }

func (f *apiFlag) Set(name string) error {
	*f = apiFlag(name)
	if len(f.chosen()) == 0 {
		return fmt.Errorf("use %s or %s", chartsync.APIFluxV1, chartsync.APIFluxV2)
	}
	return nil
}

func (f *apiFlag) includes(api view.API) bool { return *f == "" || string(*f) == api.Name }

func (f *apiFlag) chosen() []view.API {
	return slices.DeleteFunc(view.APIs(), func(api view.API) bool { return !f.includes(api) })
}

// find takes a name, also in the form that kubectl prints.
func (a *app) find(ctx context.Context, clients *cluster.Clients, name string) (*view.HelmRelease, error) {
	apis := a.api.chosen()
	if kind, rest, found := strings.Cut(name, "/"); found && (strings.HasPrefix(kind, "helmrelease") || kind == "hr") {
		name = rest
		if i := slices.IndexFunc(apis, func(api view.API) bool { return strings.HasSuffix(kind, "."+api.GroupVersion.Group) }); i >= 0 {
			apis = apis[i : i+1]
		}
	} else if found {
		return nil, fmt.Errorf("%q is not a name: write %s -n %s", name, rest, kind)
	}
	hr, err := view.Find(ctx, clients, apis, types.NamespacedName{Namespace: a.namespace(), Name: name})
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
		return view.List(ctx, clients, a.api.chosen(), a.scope(s), s.labels)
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
