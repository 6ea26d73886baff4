package release

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

func TestARollbackOnRequestIsMadeOnce(t *testing.T) {
	// attempt is a revision that answers the request.
	attempt := func(words string) storage.Revision {
		made := rev(3, words)
		made.Action, made.Restores = model.Rollback, 1
		return made
	}
	restoredFromBackup := attempt("deployed")
	restoredFromBackup.UID, restoredFromBackup.RecordUID = "new", "old"
	anotherRollback := attempt("deployed")
	anotherRollback.Restores = 2
	for name, row := range map[string]struct {
		latest storage.Revision
		want   task
	}{
		"a change is deployed":           {rev(3, "deployed old"), doManualRollback},
		"a change has failed":            {rev(3, "failed old recent failures=99"), doManualRollback},
		"someone has upgraded by hand":   {rev(3, "deployed foreign"), doManualRollback},
		"someone is upgrading by hand":   {rev(3, "pending-upgrade foreign recent"), doWait},
		"another revision was restored":  {anotherRollback, doManualRollback},
		"it is done":                     {attempt("deployed"), doNothing},
		"it was done before a sync":      {attempt("deployed earlier-spec"), doNothing},
		"it was done in another cluster": {restoredFromBackup, doManualRollback},
		"a crash has cut it short":       {attempt("pending-rollback recent"), doMarkFailed},
		"it was interrupted":             {attempt("failed recent outcome=interrupted failures=99"), doManualRollback},
		"it has just failed":             {attempt("failed recent"), doWait},
		"the last retry is due":          {attempt("failed failures=3"), doManualRollback},
		"no retry is left":               {attempt("failed failures=4"), doGiveUp},
		"a sync has come since":          {attempt("failed recent failures=4 earlier-spec"), doManualRollback},
	} {
		want := goalFor(rollsBack)
		want.restores = 1
		have := observed{history: append(historyFrom("superseded old, superseded old"), row.latest), now: now}
		require.Equal(t, row.want, decide(have, want).do, name)
	}
}

func TestOnlyARevisionThatWasInServiceIsRestored(t *testing.T) {
	history := historyFrom("superseded, failed, deployed")
	require.Empty(t, WhyNotRestorable(history, 1))
	require.Equal(t, "revision 2 is failed, and was never in service (deployed revisions: 1, 3)", WhyNotRestorable(history, 2))
	require.Equal(t, "Helm has no record of revision 4 (deployed revisions: 1, 3)", WhyNotRestorable(history, 4))
}
