package storage

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Entry is one revision in a release's log.
type Entry struct {
	Revision int    `json:"revision"`
	Status   string `json:"status"`
	// Written is when the revision was made.
	Written time.Time `json:"written"`
	// Action is empty for a revision that was made by other means.
	Action model.Action `json:"action,omitempty"`
	// Cause is why it failed, or why it was rolled back to.
	Cause string `json:"cause,omitempty"`
	// Leftovers names the objects that are still to be deleted, such as "ConfigMap shop/old".
	Leftovers string `json:"-"`
}

// Stored is a revision together with its content.
type Stored struct {
	Revision
	// Release is nil if the record cannot be decoded.
	Release *Release
	// MadeAt is the time that `helm history` shows. The Secret's own times are later: it is
	// rewritten when the revision is superseded or adopted, and made anew by a restore.
	MadeAt time.Time
}

// Entry is the revision's line in the log.
func (s Stored) Entry() Entry {
	return Entry{s.Version, string(s.Status), s.MadeAt, s.Action, s.Cause, namesOfLeftovers(s.Leftovers)}
}

// Log lists a release's revisions, oldest first.
func Log(ctx context.Context, clients *cluster.Clients, release types.NamespacedName) (entries []Entry, err error) {
	all, err := ReadAll(ctx, clients, release)
	for _, each := range all {
		entries = append(entries, each.Entry())
	}
	return entries, err
}

// ReadAll reads all records of a release in one request, oldest first.
func ReadAll(ctx context.Context, clients *cluster.Clients, release types.NamespacedName) (all []Stored, _ error) {
	list, err := clients.Core.CoreV1().Secrets(release.Namespace).List(ctx, metav1.ListOptions{LabelSelector: recordsOf(release.Name)})
	if err != nil {
		return nil, fmt.Errorf("reading Helm's records of %s: %w", release, err)
	}
	for _, secret := range list.Items {
		if _, isRecord := OfRecord(&secret); isRecord {
			all = append(all, readStored(&secret))
		}
	}
	slices.SortFunc(all, func(a, b Stored) int { return a.Version - b.Version })
	return all, nil
}

func readStored(record *corev1.Secret) Stored {
	stored := Stored{Revision: readRevision(&record.ObjectMeta), MadeAt: record.CreationTimestamp.Time}
	stored.Release, _ = decodeRecord(record.Data[recordKey]) // Its labels still tell something.
	if stored.Release != nil && !stored.Release.Info.LastDeployed.IsZero() {
		stored.MadeAt = stored.Release.Info.LastDeployed.Truncate(time.Second)
	}
	return stored
}
