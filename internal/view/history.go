package view

import (
	"context"
	"time"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Revision is one of Helm's records of a release.
type Revision struct {
	Number int    `json:"revision"`
	Status string `json:"status"`
	// Written is when the revision was made.
	Written time.Time `json:"written"`
	// Action is empty for a revision that the operator did not make.
	Action model.Action `json:"action,omitempty"`
	// Cause is why it failed or, for a rollback, why that was done.
	Cause string `json:"cause,omitempty"`
	// Leftovers names the objects that the revision no longer has, and that are still
	// to be deleted.
	Leftovers string `json:"-"`
}

// History lists a release's revisions, oldest first.
func History(ctx context.Context, clients *cluster.Clients, id model.ReleaseID) ([]Revision, error) {
	entries, err := storage.Log(ctx, clients, id.Key())
	var revisions []Revision
	for _, entry := range entries {
		revisions = append(revisions, Revision{
			Number: entry.Revision, Status: entry.Status, Written: entry.Written,
			Action: entry.Action, Cause: entry.Cause, Leftovers: entry.Leftovers,
		})
	}
	return revisions, err
}
