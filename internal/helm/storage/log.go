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

// Log lists a release's revisions, oldest first.
func Log(ctx context.Context, clients *cluster.Clients, release types.NamespacedName) ([]Entry, error) {
	list, err := clients.Core.CoreV1().Secrets(release.Namespace).List(ctx, metav1.ListOptions{
		LabelSelector: recordsOf(release.Name),
	})
	if err != nil {
		return nil, fmt.Errorf("reading Helm's records of %s: %w", release, err)
	}
	var entries []Entry
	for _, secret := range list.Items {
		if _, isRecord := OfRecord(&secret); isRecord {
			r := readRevision(&secret.ObjectMeta)
			entries = append(entries, Entry{r.Version, string(r.Status), madeAt(&secret), r.Action, r.Cause, namesOfLeftovers(r.Leftovers)})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return a.Revision - b.Revision })
	return entries, nil
}

// madeAt is the time that `helm history` shows. The Secret's own times are later: it is
// rewritten when the revision is superseded or adopted, and made anew by a restore.
func madeAt(record *corev1.Secret) time.Time {
	stored, err := decodeRecord(record.Data[recordKey])
	if err != nil || stored.Info.LastDeployed.IsZero() {
		return record.CreationTimestamp.Time
	}
	return stored.Info.LastDeployed.Truncate(time.Second)
}
