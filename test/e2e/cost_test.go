package e2e

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/rig"
)

// tally counts the requests that pass a proxy, but for watches.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
	// lists are apart, with reads of a Lease: the operator falls back on them when a watch lags, as on a busy machine.
	lists atomic.Int64
}

func countRequests(proxy *rig.Proxy) *tally {
	t := &tally{counts: map[string]int{}}
	proxy.Judge(func(r *http.Request) rig.Fate {
		if _, below, namespaced := strings.Cut(r.URL.Path, "/namespaces/"); r.URL.Query().Get("watch") == "" && namespaced {
			// The path goes on with the namespace, the resource and the name.
			parts, verb := append(strings.Split(below, "/"), "namespaces"), r.Method
			if verb == http.MethodGet && (len(parts) == 3 || parts[1] == "leases") {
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

func (t *tally) count(request string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[request]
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
	// Beside the finalizer and the last status, an install that takes over a second says that it has begun.
	patches := requests.count("PATCH helmreleases")
	w.Contains([]int{2, 3}, patches)
	w.costs(requests, "an install", map[string]int{
		"POST leases": 2, "PATCH helmreleases": patches, "POST secrets": 1, "PUT secrets": 1, "POST events": 1,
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

func TestWatchOnNamesAnswersOnlyWhileItKeepsUp(t *testing.T) {
	w := shared(t)
	proxy := w.startProxy()
	clients := must(cluster.NewClients(must(clientcmd.BuildConfigFromFlags("", proxy.Kubeconfig))))
	// This clock moves only when the test says so, however slow the machine is.
	clock := clocktesting.NewFakeClock(time.Now())
	names := &objectcache.Names{Client: must(clients.WithoutTimeout()).Metadata, Namespace: w.ns, Clock: clock}
	defer names.Close()
	create := func() {
		names.Created(cluster.ConfigMaps, w.create("{apiVersion: v1, kind: ConfigMap, metadata: {name: "+uniqueName()+"}}"), clock.Now())
	}
	absent := func(name string) bool {
		return names.WasAbsent(cluster.ConfigMaps, cache.NewObjectName(w.ns, name), clock.Now())
	}

	w.put("ConfigMap", "old", nil)
	for range 20 {
		w.False(absent("free"), "nothing is watched before a burst")
		create()
	}
	becomes(w, "an answer", true, func() bool {
		create()
		return absent("free")
	})
	w.False(absent("old"))
	w.False(names.WasAbsent(cluster.ConfigMaps, cache.NewObjectName("elsewhere", "free"), clock.Now()))

	resume := proxy.HoldWatches()
	defer resume()
	w.put("ConfigMap", "theirs", nil)
	clock.Step(time.Millisecond)
	create()
	w.False(absent("theirs") || absent("free"), "the watch lags")
	resume()
	becomes(w, "an answer", true, func() bool { return absent("free") })
	w.False(absent("theirs"))
}

// At this rate the burst is all that there will be.
func TestOneRateLimitCoversAllClientsAndAccounts(t *testing.T) {
	w := shared(t)
	config := rest.CopyConfig(w.cluster.Config)
	config.QPS, config.Burst = 0.0001, 5
	own := must(cluster.NewClients(config))
	tenant := cluster.NewAccounts(own, "tenant").For(&model.Def{Ref: model.Ref{Namespace: w.ns}})
	// A request fails at once if the limiter would hold it past its deadline.
	ctx, cancel := context.WithTimeout(w.ctx, rig.Patience)
	defer cancel()
	all := metav1.ListOptions{}
	throttled := func() (count int) {
		for _, err := range []error{
			errorOf(own.Core.CoreV1().Secrets(w.ns).List(ctx, all)),
			errorOf(own.Dynamic.Resource(cluster.Secrets).Namespace(w.ns).List(ctx, all)),
			errorOf(own.Metadata.Resource(cluster.Secrets).Namespace(w.ns).List(ctx, all)),
			errorOf(fluxv1.HelmReleases(own, w.ns).List(ctx, all)),
			errorOf(tenant.Core.CoreV1().Secrets(w.ns).List(ctx, all)),
		} {
			if err != nil && strings.Contains(err.Error(), "rate limiter") {
				count++
			}
		}
		return count
	}
	w.Zero(throttled())
	w.Equal(5, throttled())
}

func errorOf[T any](_ T, err error) error { return err }

func TestTheFlagsSetTheRateLimit(t *testing.T) {
	w := private(t, "--kube-api-qps=0.0001", "--kube-api-burst=1")
	requests := new(atomic.Int64)
	w.throughProxy().Judge(func(*http.Request) rig.Fate {
		requests.Add(1)
		return rig.Forward
	})
	w.ErrorContains(w.operator.Start(w.ctx), "rate limiter")
	w.operator.URL = ""
	w.EqualValues(1, requests.Load())
}

func TestOnePollServesAllReleasesOfARepository(t *testing.T) {
	w := private(t).raced().start()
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
