package release

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// Removal tells what Remove did.
type Removal struct {
	// Uninstalled is set if there was a release and it was the HelmRelease's.
	Uninstalled bool
	// Warning tells the user of something that was left in place.
	Warning string
}

// Remove uninstalls a release if it belongs to the Def's HelmRelease. It needs no chart or values.
func (m *Manager) Remove(ctx context.Context, def *model.Def, release model.ReleaseID, observer ActionObserver) (Removal, error) {
	ending, err := m.clients.NamespaceEnding(ctx, release.Namespace)
	if err != nil {
		return Removal{}, err
	}
	var history storage.History
	if ending {
		history, err = m.index.Refresh(ctx, release)
	} else {
		history, err = m.index.ObserveWhole(ctx, m.accounts.For(def), release)
	}
	if err != nil {
		return Removal{}, err
	}
	t, replaced, err := m.installedTarget(ctx, def, release, history, observer)
	if err != nil || (replaced && !def.Deleting) {
		return Removal{}, err
	}
	hooksHaveNoPlace := ending
	if !ending && t.release.Namespace != release.Namespace {
		hooksHaveNoPlace, err = m.clients.NamespaceEnding(ctx, t.release.Namespace)
		if err != nil {
			return Removal{}, err
		}
	}
	if len(history) > 0 {
		if obstacle, err := t.whyNotOurs(ctx); err != nil {
			return Removal{}, err
		} else if obstacle != "" {
			return Removal{Warning: fmt.Sprintf("release %s was left in place: %s", release, obstacle)}, nil
		}
		// A namespace that is being deleted lets no hook be created.
		if err := t.uninstall(ctx, objects.Uninstall, !hooksHaveNoPlace); err != nil && len(t.store.History) > 0 && !t.isUninstalled {
			return Removal{}, actionError(model.Uninstall, err)
		} else if err != nil {
			return Removal{Uninstalled: true, Warning: fmt.Sprintf("release %s was uninstalled, but: %s", release, redact.From(ctx).Scrub(err.Error()))}, nil
		}
	}
	removal := Removal{Uninstalled: t.store.HasChanged()}
	// The namespace may have taken some records, or all, before the operator came to read them.
	// If only the records move, the marks are those of the new release too, and cannot tell the two apart.
	isAmbiguous := !def.Deleting && release != def.Release && t.release == def.Marked().Key()
	if ending && history.Latest().Status != storage.Deployed && !isAmbiguous {
		removal.Warning, err = t.deleteByMarks(ctx)
	}
	return removal, err
}

// whyNotOurs says why the HelmRelease may not uninstall the release, or returns "".
func (t *target) whyNotOurs(ctx context.Context) (string, error) {
	owner, err := t.owner(ctx)
	switch {
	case err != nil:
		return "", err
	case !owner.IsRef(t.def.Ref):
		return "this HelmRelease neither made nor adopted it", nil
	case isTakingOver(t.store.History, owner):
		return "someone else made it, and this HelmRelease never succeeded in taking it over", nil
	}
	return "", nil
}

// deleteByMarks deletes the objects that a release has outside the namespace of its records, which it
// finds by their labels and annotations. It is for a release whose records went with that
// namespace. CRDs and namespaces hold others' data, so they are only reported.
func (t *target) deleteByMarks(ctx context.Context) (warning string, err error) {
	apis, err := t.clients.Discovery.APIs(ctx, time.Time{})
	if err != nil {
		return "", err
	}
	deleter := t.newOperation(model.Uninstall).newDeleter(objects.Uninstall, nil, nil)
	defer deleter.warnOfKept(ctx)
	var left []string
	for _, kind := range apis.Kinds() {
		marked, err := t.markedElsewhere(ctx, kind)
		if err != nil {
			return "", err
		}
		for _, o := range marked {
			if o.Is(manifest.CRD) || o.Is(manifest.Namespace) {
				left = append(left, o.ID().String())
			} else if err := deleter.deleteOwned(ctx, o); err != nil {
				return "", err
			}
		}
	}
	if len(left) == 0 {
		return "", nil
	}
	slices.Sort(left)
	return fmt.Sprintf("Helm's records of %s went with their namespace, so these were left in place: %s", t.release, strings.Join(left, ", ")), nil
}

// markedElsewhere lists the objects of a kind, outside the namespace of the records, that name
// both the release and its HelmRelease.
func (t *target) markedElsewhere(ctx context.Context, kind cluster.Resource) (marked []*manifest.Object, err error) {
	items, err := t.listUncontrolled(ctx, kind, metav1.NamespaceAll, manifest.ManagedByHelm)
	for _, item := range items {
		ours := manifest.MarkedRelease(&item) == t.release && slices.Contains(objects.HelmReleasesOf(&item), t.def.Ref) && len(item.OwnerReferences) == 0
		if ours && item.Namespace != t.store.ID.Namespace {
			marked = append(marked, manifest.Named(kind, item.Namespace, item.Name))
		}
	}
	return marked, err
}
