package e2e

import (
	"testing"

	"github.com/helmoperator/helm-operator/internal/server/election"
)

const standsBy = "another helm-operator is already running"

func TestSecondProcessWithoutAnElectionStandsBy(t *testing.T) {
	w := private(t).start()
	w.install("web")
	second := w.beside()
	second.logs(standsBy, "--leader-elect")
	w.released("web", second.push(defaults("through the second")))
	w.NoError(second.untouched("web"))

	neighbour := w.in(w.newNamespace())
	neighbour = neighbour.beside("--allow-namespace=" + neighbour.ns).leads()
	w.NotContains(neighbour.operator.Log(), standsBy)

	w.operator.Kill()
	w.start().leads()
	w.NotContains(w.operator.Log(), standsBy, "with the same --cache-dir it is the same process")

	w.Zero(w.operator.Terminate())
	w.released("web", second.leads().push(defaults("after a stop")))
	w.Equal("1:superseded 2:superseded 3:deployed", w.history("web"))
}

func TestProcessThatDoesNotAnswerIsReplaced(t *testing.T) {
	w := private(t).start()
	w.install("web")
	w.remove("Lease", election.PresenceLease)
	becomes(w, "the Lease is back", true, func() bool { return w.exists("Lease", election.PresenceLease) })

	thaw := w.operator.Freeze()
	defer thaw()
	second := w.beside().leads()
	w.released("web", second.push(defaults("from the second")))
	thaw()
	becomes(w, "the first has ended", true, w.operator.Ended)
	w.Equal(1, w.operator.Terminate())
	w.Contains(w.operator.Log(), "another helm-operator has taken over")
	w.operator.URL = ""
	w.False(second.operator.Ended())
	w.Equal("1:superseded 2:deployed", w.history("web"))
}
