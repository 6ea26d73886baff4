package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// beside starts another operator like the world's own, with more flags, and
// returns the world as that one sees it.
func (w *world) beside(flags ...string) *world {
	w.t.Helper()
	other := *w
	other.operator = w.newOperator(append(slices.Clone(w.operator.Args), flags...)...)
	other.operator.Binary = w.operator.Binary
	return other.start()
}

func (w *world) leads() *world {
	w.t.Helper()
	becomes(w, "the operator leads", 1, func() int { return w.metric("leader") })
	return w
}

// deposed waits until the world's operator has given up by itself.
func (w *world) deposed() {
	w.t.Helper()
	becomes(w, "the old leader has ended", true, w.operator.Ended)
	w.Equal(1, w.operator.Terminate())
	w.Contains(w.operator.Log(), "could not renew its term")
	w.NotContains(w.operator.Log(), "DATA RACE")
	w.operator.URL = ""
}

func (w *world) election() string {
	return w.kubectl("get", "leases", "-l", "helm.fluxcd.io/election", "-o", "jsonpath={.items[*].spec.holderIdentity} {.items[*].spec.leaseTransitions}")
}

func TestStandbyRelaysRefreshesAndTakesOver(t *testing.T) {
	w := private(t, "--leader-elect").raced().start().leads()
	standby := w.beside()
	w.install("web")
	w.released("web", standby.push(defaults("through the standby")))
	w.Zero(standby.metric("leader"))
	w.Zero(standby.metric("git_mirrors"))

	term := w.election()
	w.operator.Kill()
	w.start().leads()
	w.Equal(term, w.election(), "a container that restarts resumes its term")

	w.Zero(w.operator.Terminate())
	w.NotEqual(term, w.election(), "a clean stop gives the Lease up")
	w.released("web", standby.leads().push(defaults("after a stop")))

	w.start()
	standby.operator.Kill()
	standby.operator.URL = ""
	w.released("web", w.leads().push(defaults("after a kill")))
	w.Equal("1:superseded 2:superseded 3:superseded 4:deployed", w.history("web"))
}

// The leader is stopped in the middle of an upgrade, with the rest of its writes
// ready to go the moment that it runs again.
func TestFrozenLeaderWritesNothingAfterItsTerm(t *testing.T) {
	w := private(t, "--leader-elect")
	proxy := w.throughProxy()
	w.start().install("web")
	standby := w.beside()

	frozen, writes := make(chan func(), 1), new(atomic.Int64)
	var once sync.Once
	proxy.Judge(func(r *http.Request) rig.Fate {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/deployments/web") {
			once.Do(func() { frozen <- w.operator.Freeze() })
		}
		return rig.Forward
	})
	w.edit("web", "values: {greeting: stale}")
	thaw := <-frozen
	defer thaw()
	w.edit("web", "values: {greeting: fresh}")
	standby.leads().ready("web")

	history := w.history("web")
	proxy.Judge(func(r *http.Request) rig.Fate {
		if r.Method != http.MethodGet {
			writes.Add(1)
		}
		return rig.Forward
	})
	thaw()
	w.deposed()
	w.Zero(writes.Load())
	w.Equal("fresh", w.greeting("web"))
	w.Equal(history, w.history("web"))
}

func TestLeaderThatCannotRenewStopsBeforeTheStandbyStarts(t *testing.T) {
	w := private(t, "--leader-elect")
	proxy := w.throughProxy()
	w.start().install("web")
	standby := w.beside()
	w.edit("web", "wait: true, values: {image: missing}")
	w.historyBecomes("web", "1:deployed 2:pending-upgrade")
	// This is the upgrade's last write for as long as it waits.
	w.reports("web", "Upgrading", "waiting for Deployment")

	writes := new(atomic.Int64)
	proxy.Judge(func(r *http.Request) rig.Fate {
		if strings.Contains(r.URL.Path, "/leases/helm-operator") {
			return rig.Refuse
		}
		if r.Method != http.MethodGet && !strings.Contains(r.URL.Path, "/events") {
			writes.Add(1)
		}
		return rig.Forward
	})
	w.deposed()
	w.Zero(writes.Load(), "not even the end of its wait is recorded")
	w.edit("web", "values: {image: present}")
	standby.ready("web")
}

func (w *world) label(name, shard string) {
	w.t.Helper()
	w.patch("HelmRelease", name, "{metadata: {labels: {shard: "+shard+"}}}")
}

func TestRelabellingMovesAReleaseBetweenShards(t *testing.T) {
	a := private(t, "--watch-label-selector=shard!=b").raced()
	proxy := a.throughProxy()
	b := a.start().beside("--watch-label-selector=shard=b").leads()
	a.install("web")
	deployment := a.uid("Deployment", "web")

	a.create(strings.Replace(a.manifest("twin", "releaseName: web"), "{name: twin}", "{name: twin, labels: {shard: b}}", 1))
	b.reports("twin", v1.ReasonReleaseClaimConflict, a.ns+"/web")
	becomes(b, "its conflicts", 1, func() int { return b.metric("conflicts") })
	a.Zero(a.metric("conflicts"))
	b.NoError(b.operator.NoMetric("release_condition_info", `condition="Stalled"`), "it must not speak for the release of shard a")
	b.delete("twin")

	// Shard a is held in the middle of an upgrade while the label changes.
	resume := holdRequest(proxy, http.MethodPatch, "/configmaps/web", func() { a.edit("web", "values: {greeting: from-a}") })
	a.patch("HelmRelease", "web", "{metadata: {labels: {shard: b}}, spec: {values: {greeting: from-b}}}")
	becomes(b, "shard b waits", true, func() bool { return strings.Contains(b.operator.Log(), "has yet to hand this HelmRelease over") })
	history, untouched := a.history("web"), b.untouched("web")
	resume()
	a.Equal("1:deployed 2:pending-upgrade", history)
	b.NoError(untouched)

	b.ready("web")
	b.Equal("from-b", b.greeting("web"))
	b.Equal("1:superseded 2:superseded 3:deployed", b.history("web"))
	b.Equal(deployment, b.uid("Deployment", "web"))
	b.Equal("chart:web release:web", b.claims())
	becomes(a, "what shard a still has", 0, func() int {
		return a.metric("git_clones") + a.metric("release_count") + a.metric("claims")
	})
	a.until(func() error { return a.untouched("web") })

	// A shard that dies hands nothing over.
	b.operator.Kill()
	b.operator.URL = ""
	a.label("web", "a")
	a.edit("web", "values: {greeting: back}")
	a.greets("web", "back")
	a.delete("web")
	a.Empty(a.claims())
}

// moveWithoutLease holds shard a's upgrade of the release web at its first request of that method for
// the ConfigMap. It then deletes the release's Lease, and moves the HelmRelease to shard b.
func moveWithoutLease(t *testing.T, method string) (a, b *world, resume func()) {
	t.Helper()
	a = private(t, "--watch-label-selector=shard!=b")
	proxy := a.throughProxy()
	b = a.start().beside("--watch-label-selector=shard=b").leads()
	a.install("web")
	resume = holdRequest(proxy, method, "/configmaps/web", func() { a.edit("web", "values: {greeting: from-a}") })
	a.kubectl("delete", "leases", "--selector=helm.fluxcd.io/claim=release")
	a.patch("HelmRelease", "web", "{metadata: {labels: {shard: b}}, spec: {values: {greeting: from-b}}}")
	return a, b, resume
}

func TestNewShardWaitsAlthoughTheLeaseIsDeleted(t *testing.T) {
	_, b, resume := moveWithoutLease(t, http.MethodPatch)
	becomes(b, "shard b waits", true, func() bool { return strings.Contains(b.operator.Log(), "has yet to hand this HelmRelease over") })
	resume()

	b.ready("web")
	b.Equal("from-b", b.greeting("web"))
	b.Equal("1:superseded 2:superseded 3:deployed", b.history("web"))
}

func TestOldShardWritesNothingOnceItsDeletedLeaseIsTheNewShards(t *testing.T) {
	a, b, resume := moveWithoutLease(t, http.MethodGet)
	b.ready("web")
	history := b.history("web")
	resume()

	becomes(a, "shard a gives up", true, func() bool { return strings.Contains(a.operator.Log(), "has yet to hand this HelmRelease over") })
	b.Equal("from-b", b.greeting("web"))
	b.Equal(history, b.history("web"))
}

// holdRequest returns once cause has led to such a request. That goes on when resume is called.
func holdRequest(proxy *rig.Proxy, method, pathSuffix string, cause func()) (resume func()) {
	held, resumed := make(chan struct{}), make(chan struct{})
	var once sync.Once
	proxy.Judge(func(r *http.Request) rig.Fate {
		if r.Method == method && strings.HasSuffix(r.URL.Path, pathSuffix) {
			once.Do(func() { close(held); <-resumed })
		}
		return rig.Forward
	})
	cause()
	<-held
	return func() { close(resumed) }
}

func TestOperatorUpgradesItsOwnRelease(t *testing.T) {
	w := isolated(t, "--leader-elect")
	w.NoError(w.cluster.InstallCRD(w.ctx))
	w.NoError(os.CopyFS(filepath.Join(w.repo.Dir, "own"), os.DirFS(filepath.Join(rig.Root(), "chart", "helm-operator"))))
	w.commit(nil)
	w.helm("install", "operator", filepath.Join(w.repo.Dir, "own"))
	w.start().install("operator", "chart: {path: own}, rollback: {enable: true}")
	w.Equal("1:deployed", w.history("operator"))

	// With no kubelet yet the new pod is not ready, and the old one is still
	// waiting for it when the rollout stops it.
	w.edit("operator", "values: {image: {tag: next}}")
	becomes(w, "the rollout has begun", true, func() bool { return strings.Contains(w.kubectl("get", "deployments", "-o", "yaml"), ":next") })
	successor := w.beside()
	w.Zero(w.operator.Terminate())
	w.NoError(w.cluster.StartKubelet(w.ctx))
	successor.ready("operator")
	w.Equal("1:superseded 2:failed 3:deployed", w.history("operator"))
	successor.neverRan("operator", "rollback")
	w.Contains(w.kubectl("get", "deployments", "-o", "yaml"), ":next")
}

func TestChangingTheSelectorHandsReleasesOver(t *testing.T) {
	old := private(t, "--leader-elect").start()
	old.install("web")
	next := old.beside("--watch-label-selector=!shard").leads()
	becomes(next, "the new pod waits", true, func() bool { return strings.Contains(next.operator.Log(), "has yet to hand this HelmRelease over") })
	old.released("web", old.push(defaults("still the old one")))
	next.NoError(next.untouched("web"))
	old.Zero(old.operator.Terminate())
	next.released("web", next.push(defaults("now the new one")))
}

func TestChartRefusesARolloutWithTwoLeaders(t *testing.T) {
	w := shared(t)
	release := func(values ...string) error {
		_, err := w.cluster.Helm(append([]string{"upgrade", "--install", w.ns, filepath.Join(rig.Root(), "chart", "helm-operator"), "--namespace", w.ns, "--skip-crds"}, values...)...)
		return err
	}
	w.NoError(release("--set=replicaCount=1,leaderElection.enabled=false"))
	w.ErrorContains(release("--set=leaderElection.enabled=true"), "--replicas 0")
	w.kubectl("scale", "deployments", "--all", "--replicas=0")
	w.NoError(release("--set=leaderElection.enabled=true"))
	w.NoError(release("--set=workers=3"))
	w.ErrorContains(release("--set=claimNamespace=default"), "--replicas 0")
}
