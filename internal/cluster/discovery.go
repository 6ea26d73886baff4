package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
)

const (
	// discoveryLag covers the moment between a CRD's change and its appearance
	// in discovery. What is read during it is read again afterwards.
	discoveryLag = 2 * time.Second
	// maxAge catches the changes that no watch shows: a cluster upgrade, or
	// any change at all where the operator may not watch CRDs.
	maxAge = time.Minute
)

// Discovery caches what the cluster serves. It asks only when used, so an idle
// operator never does.
type Discovery struct {
	client    *discovery.DiscoveryClient
	changedAt atomic.Pointer[time.Time]
	schemas   schemaCache

	mu   sync.Mutex
	apis *APIs
}

func newDiscovery(client *discovery.DiscoveryClient) *Discovery {
	d := &Discovery{client: client}
	d.changedAt.Store(&time.Time{})
	return d
}

// Invalidate notes that a CRD or an APIService has changed.
func (d *Discovery) Invalidate() { d.changedAt.Store(new(time.Now())) }

// current reports whether what was read at the given time still holds.
func (d *Discovery) current(readAt time.Time) bool {
	changed := *d.changedAt.Load()
	caughtUp := changed.Add(discoveryLag)
	if readAt.Before(changed) || time.Since(readAt) > maxAge {
		return false
	}
	return readAt.After(caughtUp) || time.Now().Before(caughtUp)
}

// APIs returns the cached view, reading it again if it may be out of date or
// was read before notBefore.
func (d *Discovery) APIs(ctx context.Context, notBefore time.Time) (*APIs, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.apis != nil && d.current(d.apis.readAt) && !d.apis.readAt.Before(notBefore) {
		return d.apis, nil
	}
	apis, err := d.read(ctx)
	if err != nil {
		return nil, fmt.Errorf("discovering the cluster's APIs: %w", err)
	}
	d.apis = apis
	return apis, nil
}

func (d *Discovery) read(ctx context.Context) (*APIs, error) {
	apis := &APIs{readAt: time.Now(), kinds: map[schema.GroupKind][]Resource{}, unavailable: map[string]error{}}
	serverVersion, err := d.client.ServerVersionWithContext(ctx)
	if err != nil {
		return nil, err
	}
	apis.Version = serverVersion
	groups, lists, err := d.client.ServerGroupsAndResourcesWithContext(ctx)
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		for gv, cause := range partial.Groups {
			apis.unavailable[gv.Group] = cause
		}
	} else if err != nil {
		return nil, err
	}
	for _, group := range groups {
		for _, gv := range group.Versions {
			apis.Names = append(apis.Names, gv.GroupVersion)
		}
	}
	for _, list := range lists {
		apis.add(list)
	}
	slices.Sort(apis.Names)
	apis.Names = slices.Compact(apis.Names)
	return apis, nil
}

// Resources asks the API server, and not the cache, what it serves of one group and version.
func (d *Discovery) Resources(ctx context.Context, gv schema.GroupVersion) (*metav1.APIResourceList, error) {
	return d.client.ServerResourcesForGroupVersionWithContext(ctx, gv.String())
}

// Resource is one version of a kind that the cluster serves.
type Resource struct {
	*meta.RESTMapping
	Verbs []string
}

// Namespaced reports whether objects of the kind live in a namespace.
func (r Resource) Namespaced() bool { return r.Scope.Name() == meta.RESTScopeNameNamespace }

// NewResource describes a kind whose plural and scope are known.
func NewResource(gvk schema.GroupVersionKind, plural string, namespaced bool) Resource {
	scope := meta.RESTScopeRoot
	if namespaced {
		scope = meta.RESTScopeNamespace
	}
	return Resource{RESTMapping: &meta.RESTMapping{
		Resource: gvk.GroupVersion().WithResource(plural), GroupVersionKind: gvk, Scope: scope,
	}}
}

// APIs is what the cluster served at one moment. It never changes.
type APIs struct {
	Version *version.Info
	// Names lists every "group/version" and "group/version/Kind".
	Names []string

	readAt      time.Time
	kinds       map[schema.GroupKind][]Resource
	unavailable map[string]error
}

func (a *APIs) add(list *metav1.APIResourceList) {
	for _, api := range list.APIResources {
		a.Names = append(a.Names, list.GroupVersion+"/"+api.Kind)
		if strings.Contains(api.Name, "/") {
			continue
		}
		gvk := schema.FromAPIVersionAndKind(list.GroupVersion, api.Kind)
		resource := NewResource(gvk, api.Name, api.Namespaced)
		resource.Verbs = api.Verbs
		a.kinds[gvk.GroupKind()] = append(a.kinds[gvk.GroupKind()], resource)
	}
}

// Find returns the resource for exactly that group, version and kind.
func (a *APIs) Find(gvk schema.GroupVersionKind) (Resource, bool) {
	for _, resource := range a.kinds[gvk.GroupKind()] {
		if resource.GroupVersionKind == gvk {
			return resource, true
		}
	}
	return Resource{}, false
}

// FindAnyVersion returns some version of the kind. It fails if the kind's
// group did not answer, since the kind may then well exist.
func (a *APIs) FindAnyVersion(kind schema.GroupKind) (Resource, bool, error) {
	if versions := a.kinds[kind]; len(versions) > 0 {
		return versions[0], true, nil
	}
	return Resource{}, false, a.CheckAvailable(kind.Group)
}

// CheckAvailable fails if some version of a group did not answer discovery.
func (a *APIs) CheckAvailable(group string) error {
	if cause := a.unavailable[group]; cause != nil {
		return fmt.Errorf("the API group %s is unavailable: %w", group, cause)
	}
	return nil
}

// Kinds returns one version of every kind.
func (a *APIs) Kinds() []Resource {
	all := make([]Resource, 0, len(a.kinds))
	for _, versions := range a.kinds {
		all = append(all, versions[0])
	}
	return all
}
