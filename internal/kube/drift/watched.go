package drift

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
)

// Watched is an object of a deployed manifest, with a watch on its live form.
type Watched struct {
	id       manifest.ID
	resource cluster.Resource
	// stated is the object as the manifest has it. JSON takes a fraction of a decoded tree's memory.
	stated []byte
	live   *objectcache.Copy
	// cleanAt is the version at which the live copy last had no drift.
	cleanAt int
	// harmless identifies a difference that a dry run has shown to be no drift.
	harmless string
	backoff  repairBackoff
}

// Watch starts to follow those of a manifest's objects that can be compared at all.
// onChange runs whenever one of them changes.
func Watch(ctx context.Context, cache *objectcache.Set, clients *cluster.Clients, objects []*manifest.Object, rules Rules, onChange func()) (watched []*Watched, err error) {
	for _, o := range watchable(objects, rules) {
		live, err := cache.Follow(ctx, clients, o.Resource.Resource, types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}, onChange)
		if err != nil {
			Unwatch(watched)
			return nil, fmt.Errorf("watching %s: %w", o.Resource.Resource.GroupResource(), err)
		}
		watched = append(watched, &Watched{id: o.ID(), resource: o.Resource, stated: manifest.EncodeJSON(o.Object), live: live, cleanAt: -1})
	}
	return watched, nil
}

// Unwatch undoes Watch.
func Unwatch(watched []*Watched) {
	for _, each := range watched {
		each.live.Close()
	}
}

// watchable keeps the last form of each object that can be compared at all.
func watchable(objects []*manifest.Object, rules Rules) (kept []*manifest.Object) {
	seen := sets.New[manifest.ID]()
	for _, o := range slices.Backward(objects) {
		ignored := slices.ContainsFunc(rules.For(o.Unstructured), func(path Path) bool { return len(path) == 0 })
		served := o.GroupVersionKind() == o.Resource.GroupVersionKind && slices.Contains(o.Resource.Verbs, "watch")
		if served && !ignored && o.GetName() != "" && !seen.Has(o.ID()) {
			seen, kept = seen.Insert(o.ID()), append(kept, o)
		}
	}
	slices.Reverse(kept)
	return kept
}
