package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// recordsOf reads revisions such as "superseded, failed, deployed 1". A number makes one a rollback to that revision.
func recordsOf(history string) *Records {
	records := &Records{}
	for words := range strings.SplitSeq(history, ", ") {
		revision := storage.Revision{Version: len(records.stored) + 1}
		_, _ = fmt.Sscan(words, &revision.Status, &revision.Restores) // Most have no number.
		revision.Digest = fmt.Sprint(revision.Version)
		switch revision.Status {
		case "untested":
			revision.Status, revision.Test = storage.Superseded, storage.TestFailed
		case "remediated":
			revision.Status, revision.Action = storage.Deployed, model.Rollback
		case "forced":
			revision.Status, revision.Digest = storage.Deployed, records.stored[len(records.stored)-1].Digest
		}
		records.stored = append(records.stored, storage.Stored{Revision: revision})
	}
	return records
}

func TestTheDefaultRollbackNeverReturnsToWhatWasUndone(t *testing.T) {
	for history, want := range map[string]int{
		"deployed":                                                     0,
		"superseded, deployed":                                         1,
		"superseded, deployed, failed":                                 2,
		"superseded, deployed, pending-upgrade":                        2,
		"superseded, failed, untested, deployed":                       1,
		"superseded, superseded, superseded, deployed 2":               1,
		"superseded, superseded, deployed 1":                           0,
		"superseded, superseded, superseded, superseded 2, deployed 4": 1,
		"superseded, superseded, superseded 1, deployed":               3,
		"superseded, uninstalled, deployed":                            0,
		"superseded, deployed, failed 1":                               1,
		"superseded, superseded, failed, remediated":                   4,
		"superseded, superseded, forced":                               1,
		"superseded, forced":                                           0,
	} {
		require.Equal(t, want, recordsOf(history).RollbackTarget(), history)
	}
}

func TestOnlyOtherContentMakesARollbacksDiffOutOfDate(t *testing.T) {
	for history, want := range map[string]bool{"superseded, deployed": false, "superseded, superseded, forced": false, "superseded, deployed, failed": true} {
		require.Equal(t, want, recordsOf(history).HasChangedSince(2), history)
	}
}
