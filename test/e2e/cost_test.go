package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

// tally counts the requests that pass a proxy, but for watches.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
	// lists are apart: the operator falls back on one when its watch lags, as on a busy machine.
	lists atomic.Int64
}

func countRequests(proxy *rig.Proxy) *tally {
	t := &tally{counts: map[string]int{}}
	proxy.Judge(func(r *http.Request) rig.Fate {
		if _, rest, namespaced := strings.Cut(r.URL.Path, "/namespaces/"); r.URL.Query().Get("watch") == "" && namespaced {
			// The path goes on with the namespace, the resource and the name.
			parts, verb := append(strings.Split(rest, "/"), "namespaces"), r.Method
			if verb == http.MethodGet && len(parts) == 3 {
				t.lists.Add(1)
				return rig.Forward
			}
			if parts[1] == "events" {
				// Past ten in a row, an Event is merged into the last one.
				verb = http.MethodPost
			}
			t.mu.Lock()
			defer t.mu.Unlock()
			t.counts[verb+" "+parts[1]]++
		}
		return rig.Forward
	})
	return t
}

// costs waits for exactly these requests, and starts the count over.
func (w *world) costs(t *tally, what string, want map[string]int) {
	w.t.Helper()
	becomes(w, "the requests for "+what, want, func() map[string]int {
		t.mu.Lock()
		defer t.mu.Unlock()
		return maps.Clone(t.counts)
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.counts)
}

func TestRequestsPerRelease(t *testing.T) {
	w := private(t)
	proxy := w.throughProxy()
	w.start()
	requests := countRequests(proxy)

	w.install("web")
	w.costs(requests, "an install", map[string]int{
		"POST leases": 2, "PATCH helmreleases": 3, "POST secrets": 1, "PUT secrets": 1, "POST events": 1,
		"GET configmaps": 1, "GET deployments": 1, "POST configmaps": 1, "POST deployments": 1,
	})
	upgrade := map[string]int{
		"PATCH helmreleases": 2, "GET secrets": 1, "POST secrets": 1, "PUT secrets": 2, "POST events": 1,
		"GET configmaps": 1, "GET deployments": 1, "PATCH configmaps": 1,
	}
	for revision := 2; revision <= 11; revision++ {
		if revision == 11 {
			upgrade["DELETE secrets"] = 1
		}
		w.released("web", w.push(defaults(fmt.Sprint("revision-", revision))))
		w.costs(requests, fmt.Sprint("revision ", revision), upgrade)
	}
	w.idlePasses("web")
	w.costs(requests, "idle passes", map[string]int{})
	w.Less(requests.lists.Load(), int64(11), "revisions are known from the watch")
}

func TestOnePollServesAllReleasesOfARepository(t *testing.T) {
	w := private(t).start()
	for i := range 5 {
		w.commitAt(fmt.Sprint("chart", i), rig.SampleChart())
		w.install(fmt.Sprint("web", i), fmt.Sprintf("chart: {path: chart%d}", i))
	}
	polls := func() int { return w.metric("git_fetch_duration_seconds_count") }
	before, listings, packs := polls(), w.git.Listings.Load(), w.git.Packs.Load()
	w.NoError(w.operator.SyncGit())
	becomes(w, "a poll", true, func() bool { return polls() > before })
	w.EqualValues(polls()-before, w.git.Listings.Load()-listings)
	w.Equal(packs, w.git.Packs.Load())
}

func TestHelm4ReadsAndChangesWhatIsStored(t *testing.T) {
	w := private(t).start()
	w.install("web", "values: {greeting: first}")
	w.edit("web", "values: {greeting: second}")
	w.ready("web")
	w.Zero(w.operator.Terminate())
	helm4 := func(args ...string) string {
		out, err := w.cluster.Prepare(must(rig.Program("helm4")), append(args, "--namespace", w.ns)...).CombinedOutput()
		w.NoError(err, "%s", out)
		return string(out)
	}
	w.Contains(helm4("version"), `Version:"v4.`)
	w.Regexp(`(?s)1 .*superseded.*2 .*deployed`, helm4("history", "web"))
	w.Equal(w.helm("get", "manifest", "web"), helm4("get", "manifest", "web"))
	w.Contains(helm4("get", "values", "web"), "greeting: second")
	helm4("rollback", "web", "1")
	w.Equal("first", w.greeting("web"))
	w.start().greets("web", "second")
}
