package storage

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

const (
	recordIndex = "release"
	tillerIndex = "tiller"

	// watchGrace is how long the watch gets to catch up with the operator's own
	// writes. The alternative, a list, reads every Secret in the namespace.
	watchGrace = 250 * time.Millisecond
	// distrusted is a fingerprint that no History has.
	distrusted = "?"
)

// Index tells the histories of all releases, from a watch on the metadata of Secrets. It
// reads with the operator's own rights, and never reads a record's content.
type Index struct {
	clients *cluster.Clients
	watches *cluster.Watches

	mu sync.Mutex
	// expected holds the fingerprint of each release's records as this process last wrote or
	// listed them. A watch that shows another may be behind.
	expected map[model.ReleaseID]string
}

// NewIndex returns an Index. The watches must not have started yet.
func NewIndex(clients *cluster.Clients, watches *cluster.Watches) *Index {
	watches.Secrets.Index(recordIndex, func(secret *cluster.Metadata) []string {
		if release, ok := OfRecord(secret); ok {
			return []string{release.String()}
		}
		return nil
	})
	// Tiller keeps its records in ConfigMaps, or on request in Secrets.
	for _, watch := range []*cluster.Watch[*cluster.Metadata]{watches.ConfigMaps, watches.Secrets} {
		watch.Index(tillerIndex, func(record *cluster.Metadata) []string {
			if record.Labels["OWNER"] == "TILLER" && record.Labels["STATUS"] == "DEPLOYED" {
				return []string{record.Labels["NAME"]}
			}
			return nil
		})
	}
	return &Index{clients: clients, watches: watches, expected: map[model.ReleaseID]string{}}
}

// TillerNamespaces returns the namespaces in which Helm 2 has a deployed release of that name.
func (x *Index) TillerNamespaces(name string) (namespaces []string) {
	for _, record := range append(x.watches.ConfigMaps.ByIndex(tillerIndex, name), x.watches.Secrets.ByIndex(tillerIndex, name)...) {
		namespaces = append(namespaces, record.Namespace)
	}
	return namespaces
}

// Cached returns a history as the watch has it, with no request.
func (x *Index) Cached(id model.ReleaseID) History {
	return historyOf(x.watches.Secrets.ByIndex(recordIndex, id.String()))
}

// Peek is Cached where a watch covers the namespace, and Read elsewhere. Unlike Observe it
// may run while someone acts on the release.
func (x *Index) Peek(ctx context.Context, id model.ReleaseID) (History, error) {
	if x.watches.Covers(id.Namespace) {
		return x.Cached(id), nil
	}
	return x.Read(ctx, id)
}

// Observe returns a history to act on, with no request if the watch agrees with what this
// process last saw. What the watch has yet to show cannot do harm: every install, upgrade and
// rollback begins by creating the next revision, and only one writer can succeed in that.
func (x *Index) Observe(ctx context.Context, id model.ReleaseID) (h History, err error) {
	expected := x.expectation(id)
	if !x.watches.Covers(id.Namespace) || expected == distrusted {
		return x.Refresh(ctx, id)
	}
	agrees := func(context.Context) (bool, error) {
		h = x.Cached(id)
		return expected == "" || h.fingerprint() == expected, nil
	}
	if wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, watchGrace, true, agrees) == nil {
		return h, nil
	}
	return x.Refresh(ctx, id)
}

// ObserveWhole is Observe for an uninstall, after which a record that the watch missed would
// stay for good. It asks, as the given account, whether the next revision exists. A list for
// each release would cost the square of their number.
func (x *Index) ObserveWhole(ctx context.Context, account *cluster.Clients, id model.ReleaseID) (History, error) {
	h, err := x.Observe(ctx, id)
	if err != nil || !x.watches.Covers(id.Namespace) {
		return h, err
	}
	next := recordName(id.Name, h.Latest().Version+1)
	_, err = account.Metadata.Resource(cluster.Secrets).Namespace(id.Namespace).Get(ctx, next, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return h, nil
	}
	return x.Refresh(ctx, id)
}

// Refresh is Read, after which Observe trusts the watch again once it shows the same.
func (x *Index) Refresh(ctx context.Context, id model.ReleaseID) (History, error) {
	h, err := x.Read(ctx, id)
	if err == nil {
		x.expect(id, h.fingerprint())
	}
	return h, err
}

// Read lists a history from the API server.
func (x *Index) Read(ctx context.Context, id model.ReleaseID) (History, error) {
	histories, err := x.list(ctx, id.Namespace, recordsOf(id.Name))
	if err != nil {
		return nil, fmt.Errorf("reading Helm's records of %s: %w", id, err)
	}
	return histories[id.Key()], nil
}

// InstalledIn lists the histories of the releases that are installed in a namespace.
func (x *Index) InstalledIn(ctx context.Context, namespace string) (map[types.NamespacedName]History, error) {
	histories, err := x.list(ctx, namespace, "owner=helm")
	maps.DeleteFunc(histories, func(_ types.NamespacedName, h History) bool { return !h.IsInstalled() })
	return histories, cluster.ReadError(err, "looking for releases in namespace %s", namespace)
}

// ShippedByOthers returns the CRDs that any release but the given one has in its crds/ folders.
func (x *Index) ShippedByOthers(ctx context.Context, id model.ReleaseID) (sets.Set[string], error) {
	histories, err := x.list(ctx, metav1.NamespaceAll, "owner=helm,status notin (superseded,uninstalled,uninstalling)")
	delete(histories, id.Key())
	shipped := sets.New[string]()
	for _, h := range histories {
		for _, r := range h {
			shipped.Insert(strings.Split(r.ShippedCRDs, ",")...)
		}
	}
	return shipped, err
}

func (x *Index) list(ctx context.Context, namespace, selector string) (map[types.NamespacedName]History, error) {
	list, err := x.clients.Metadata.Resource(cluster.Secrets).Namespace(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	histories := map[types.NamespacedName]History{}
	for _, record := range list.Items {
		if release, ok := OfRecord(&record); ok {
			histories[release] = histories[release].With(readRevision(&record.ObjectMeta))
		}
	}
	return histories, nil
}

// Distrust has the next Observe read from the API server.
func (x *Index) Distrust(id model.ReleaseID) { x.expect(id, distrusted) }

// Forget drops what is remembered of a release that is no longer managed.
func (x *Index) Forget(id model.ReleaseID) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.expected, id)
}

func (x *Index) expect(id model.ReleaseID, fingerprint string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.expected[id] = fingerprint
}

func (x *Index) expectation(id model.ReleaseID) string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.expected[id]
}
