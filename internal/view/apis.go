package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/helmreleases"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// API is one API of HelmReleases.
type API struct {
	// Name is as in the operator's --apis.
	Name         string
	GroupVersion schema.GroupVersion
	// SyncAnnotations, set to one new value, ask for a pass with the retries started afresh.
	SyncAnnotations []string
	// ApproveAnnotation takes the id of a plan.
	ApproveAnnotation string
	// ForceAnnotation, set to the value of the SyncAnnotations, asks for one more upgrade.
	ForceAnnotation string
	// RollbackAnnotation takes the revision to roll back to. It is empty if spec.rollbackTo does.
	RollbackAnnotation string
	// ApprovalSetting names what is set to Manual, and waitSetting says how to have a release
	// wait for its pods. Both are for messages.
	ApprovalSetting, waitSetting string

	find  func(context.Context, *cluster.Clients, types.NamespacedName) (*HelmRelease, error)
	list  func(ctx context.Context, clients *cluster.Clients, namespace, labels string) ([]*HelmRelease, error)
	watch func(clients *cluster.Clients, namespace, labels string, report func(hr *HelmRelease, deleted bool)) watcher
	// keepCurrent fills a store with the API's objects until ctx ends, and describe takes one of those.
	keepCurrent func(ctx context.Context, clients *cluster.Clients, namespace string, store cluster.Store)
	describe    func(object any) *HelmRelease
}

// The annotations that the commands set under any API.
const (
	IgnoreWindowsAnnotation = helmreleases.IgnoreWindowsAnnotation
	ApprovedByAnnotation    = helmreleases.ApprovedByAnnotation
)

// APIs returns all of them, Flux v1's first.
func APIs() []API { return []API{fluxV1API(), fluxV2API()} }

// APIOf returns the API that a Ref names.
func APIOf(api model.API) API {
	if api == model.FluxV2 {
		return fluxV2API()
	}
	return fluxV1API()
}

// Resource is that of the API's HelmReleases.
func (a API) Resource() schema.GroupVersionResource {
	return a.GroupVersion.WithResource(helmreleases.Resource)
}

// isServed asks discovery, which is open to everyone. In doubt it says yes.
func (a API) isServed(ctx context.Context, clients *cluster.Clients) bool {
	_, err := clients.Core.Discovery().RESTClient().Get().AbsPath("/apis", a.GroupVersion.String()).DoRaw(ctx)
	return !apierrors.IsNotFound(err)
}

// readEach calls read for each API, and returns those that answered. One that the cluster
// lacks is left out. So is one that the user may not read, as long as another can be read.
func readEach(ctx context.Context, clients *cluster.Clients, apis []API, read func(API) error) (answered []API, _ error) {
	var refusal error
	for _, api := range apis {
		switch err := read(api); {
		case err == nil:
			answered = append(answered, api)
		case apierrors.IsForbidden(err):
			// The API server checks the user's rights before it looks whether it has the API.
			if refusal == nil && api.isServed(ctx, clients) {
				refusal = err
			}
		case !apierrors.IsNotFound(err):
			return nil, err
		}
	}
	if refusal != nil && !slices.ContainsFunc(answered, func(api API) bool { return api.isServed(ctx, clients) }) {
		return nil, refusal
	}
	return answered, nil
}

// Find reads one HelmRelease. It returns nil if there is none, and an error if there are two.
func Find(ctx context.Context, clients *cluster.Clients, apis []API, key types.NamespacedName) (*HelmRelease, error) {
	var found []*HelmRelease
	_, err := readEach(ctx, clients, apis, func(api API) error {
		hr, err := api.find(ctx, clients, key)
		if hr != nil {
			found = append(found, hr)
		}
		return err
	})
	switch {
	case err != nil || len(found) == 0:
		return nil, err
	case len(found) > 1:
		return nil, fmt.Errorf("both APIs have a HelmRelease %s: choose one with --api=%s or --api=%s", key, chartsync.APIFluxV1, chartsync.APIFluxV2)
	}
	return found[0], nil
}

// List reads the HelmReleases that match a label selector. The empty namespace is all of them.
func List(ctx context.Context, clients *cluster.Clients, apis []API, namespace, labels string) (all []*HelmRelease, _ error) {
	answered, err := readEach(ctx, clients, apis, func(api API) error {
		listed, err := api.list(ctx, clients, namespace, labels)
		all = append(all, listed...)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case len(answered) == 0 && len(apis) == 1:
		return nil, fmt.Errorf("the cluster does not serve %s: install its HelmRelease CRD first", apis[0].GroupVersion)
	case len(answered) == 0:
		return nil, errors.New("the cluster has no HelmRelease CRD: install the operator first")
	case len(APIsOf(all)) > 1:
		slices.SortStableFunc(all, func(a, b *HelmRelease) int {
			return cmp.Or(strings.Compare(a.Ref.Namespace, b.Ref.Namespace), strings.Compare(a.Ref.Name, b.Ref.Name))
		})
	}
	return all, nil
}

// APIsOf returns the APIs that some HelmReleases are of.
func APIsOf(helmReleases []*HelmRelease) []API {
	return slices.DeleteFunc(APIs(), func(api API) bool {
		return !slices.ContainsFunc(helmReleases, func(hr *HelmRelease) bool { return hr.API().Name == api.Name })
	})
}
