package release

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

const (
	recordIndex = "release"
	tillerIndex = "tiller"

	// watchGrace is how long the watch gets to catch up with the operator's own
	// writes. The alternative, a list, reads every Secret in the namespace.
	watchGrace = 250 * time.Millisecond
	// unsure is a fingerprint that no history has.
	unsure = "?"
)

// revision is one of Helm's records, as far as its metadata tells.
type revision struct {
	version         int
	status          helmrelease.Status
	writtenAt       time.Time
	uid             types.UID
	resourceVersion string
	stamp
}

func readRevision(record *metav1.ObjectMeta) revision {
	version, _ := strconv.Atoi(record.Labels["version"])
	return revision{
		version: version, status: helmrelease.Status(record.Labels["status"]), writtenAt: cluster.WrittenAt(record),
		uid: record.UID, resourceVersion: record.ResourceVersion, stamp: readStamp(record),
	}
}

// succeeded reports whether the revision was once applied in full.
func (r revision) succeeded() bool {
	return r.status == helmrelease.StatusDeployed || r.status == helmrelease.StatusSuperseded
}

// history is the revisions of a release, oldest first.
type history []revision

func historyOf(records []*cluster.Metadata) history {
	var h history
	for _, record := range records {
		if _, ok := OfRecord(record); ok {
			h = append(h, readRevision(&record.ObjectMeta))
		}
	}
	slices.SortFunc(h, func(a, b revision) int { return a.version - b.version })
	return h
}

// latest is the zero revision for an empty history.
func (h history) latest() revision {
	if len(h) == 0 {
		return revision{}
	}
	return h[len(h)-1]
}

// inService is the revision that Helm upgrades from, and whose values it reuses: the
// newest deployed one, or else the latest.
func (h history) inService() revision {
	for _, r := range slices.Backward(h) {
		if r.status == helmrelease.StatusDeployed {
			return r
		}
	}
	return h.latest()
}

// installed reports whether the release exists. `helm uninstall --keep-history`
// leaves records of one that does not.
func (h history) installed() bool {
	return len(h) > 0 && h.latest().status != helmrelease.StatusUninstalled
}

// current returns the revisions since the release was last uninstalled.
func (h history) current() history {
	for i, r := range slices.Backward(h) {
		if r.status == helmrelease.StatusUninstalled {
			return h[i+1:]
		}
	}
	return h
}

func (h history) find(version int) (revision, bool) {
	i := slices.IndexFunc(h, func(r revision) bool { return r.version == version })
	if i < 0 {
		return revision{}, false
	}
	return h[i], true
}

func (h history) without(version int) history {
	return slices.DeleteFunc(slices.Clone(h), func(r revision) bool { return r.version == version })
}

func (h history) with(changed revision) history {
	h = append(h.without(changed.version), changed)
	slices.SortFunc(h, func(a, b revision) int { return a.version - b.version })
	return h
}

func (h history) fingerprint() string {
	var text strings.Builder
	text.WriteString("=")
	for _, r := range h {
		text.WriteString(r.resourceVersion + ",")
	}
	return text.String()
}

func recordName(release string, version int) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", release, version)
}

// OfRecord returns the release of which a Secret is a record, if it is one.
func OfRecord(secret metav1.Object) (types.NamespacedName, bool) {
	labels := secret.GetLabels()
	version, err := strconv.Atoi(labels["version"])
	// The name tells a record from a copy that someone made of it.
	ok := labels["owner"] == "helm" && err == nil && secret.GetName() == recordName(labels["name"], version)
	return types.NamespacedName{Namespace: secret.GetNamespace(), Name: labels["name"]}, ok
}

func indexRecords(watches *cluster.Watches) {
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
}

// checkTiller fails if only Tiller knows a release of the name.
func (t *target) checkTiller() error {
	watches, name := t.client.watches, t.release.Name
	for _, record := range append(watches.ConfigMaps.ByIndex(tillerIndex, name), watches.Secrets.ByIndex(tillerIndex, name)...) {
		// A tenant could forge such a record in its own namespace.
		credible := !t.client.options.OwnNamespaceOnly || slices.Contains([]string{metav1.NamespaceSystem, t.hr.Ref.Namespace, t.release.Namespace}, record.Namespace)
		if credible && !t.history.installed() {
			return &TillerError{name, record.Namespace}
		}
	}
	return nil
}

func (c *Manager) cachedHistory(release types.NamespacedName) history {
	return historyOf(c.watches.Secrets.ByIndex(recordIndex, release.String()))
}

// observe returns a release's history, with no request if the watch agrees with
// what this process last saw. What the watch has yet to show cannot do harm:
// every action begins by creating the next revision, which only one can do.
func (c *Manager) observe(ctx context.Context, release types.NamespacedName) (h history, err error) {
	if !c.watches.Covers(release.Namespace) {
		return c.listHistory(ctx, release)
	}
	expected := c.memoryOf(release).expected
	agrees := func(context.Context) (bool, error) {
		h = c.cachedHistory(release)
		return expected == "" || h.fingerprint() == expected, nil
	}
	if expected != unsure && wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, watchGrace, true, agrees) == nil {
		return h, nil
	}
	return c.listHistory(ctx, release)
}

// wholeHistory is observe for an uninstall, after which a record that the watch
// missed would stay for good. It asks for the next revision, since a list for each
// release would cost the square of their number.
func (t *target) wholeHistory(ctx context.Context, release types.NamespacedName) (history, error) {
	c := t.client
	h, err := c.observe(ctx, release)
	if err != nil || !c.watches.Covers(release.Namespace) {
		return h, err
	}
	next := recordName(release.Name, h.latest().version+1)
	if _, err := t.clients.Metadata.Resource(cluster.Secrets).Namespace(release.Namespace).Get(ctx, next, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return h, nil
	}
	return c.listHistory(ctx, release)
}

func (c *Manager) listHistory(ctx context.Context, release types.NamespacedName) (history, error) {
	h, err := c.readHistory(ctx, release)
	if err == nil {
		c.expect(release, h.fingerprint())
	}
	return h, err
}

func (c *Manager) readHistory(ctx context.Context, release types.NamespacedName) (history, error) {
	list, err := c.clients.Metadata.Resource(cluster.Secrets).Namespace(release.Namespace).List(ctx, metav1.ListOptions{
		LabelSelector: labels.Set{"owner": "helm", "name": release.Name}.String(),
	})
	if err != nil {
		return nil, fmt.Errorf("reading Helm's records of %s: %w", release, err)
	}
	records := make([]*cluster.Metadata, len(list.Items))
	for i := range list.Items {
		records[i] = &list.Items[i]
	}
	return historyOf(records), nil
}

func (c *Manager) expect(release types.NamespacedName, fingerprint string) {
	c.memorise(release, func(m *memory) { m.expected = fingerprint })
}
