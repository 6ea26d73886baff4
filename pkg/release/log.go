package release

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// Entry is one revision in a release's log.
type Entry struct {
	Revision int       `json:"revision"`
	Status   string    `json:"status"`
	Written  time.Time `json:"written"`
	// Action is empty for a revision that was made by other means.
	Action Action `json:"action,omitempty"`
	// Cause is why it failed, or why it was rolled back to.
	Cause string `json:"cause,omitempty"`
}

// Log lists a release's revisions, oldest first. It reads only their metadata.
func Log(ctx context.Context, clients *cluster.Clients, release types.NamespacedName) ([]Entry, error) {
	h, err := (&Client{clients: clients}).readHistory(ctx, release)
	var entries []Entry
	for _, r := range h {
		entries = append(entries, Entry{r.version, string(r.status), r.writtenAt, r.action, r.cause})
	}
	return entries, err
}
