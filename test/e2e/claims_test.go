package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// spelling writes the one source in a different way for each i.
func (w *world) spelling(i int) string {
	host := []string{"localhost", "LocalHost"}[i%2]
	url := strings.Replace(w.repo.URL, "127.0.0.1", host, 1) + []string{"", ".git", "/", ".git/", ""}[i%5]
	return fmt.Sprintf("chart: {git: %q, path: %s}", url, []string{chartPath, chartPath + "/", "./" + chartPath}[i%3])
}

// stampede creates n HelmReleases at once, spread over the worlds.
func stampede(n int, worlds ...*world) {
	var creating sync.WaitGroup
	for i := range n {
		w := worlds[i%len(worlds)]
		creating.Go(func() { w.apply(fmt.Sprint("r", i), w.spelling(i)) })
	}
	creating.Wait()
}

// soleWinner waits until one HelmRelease is ready and all others name it.
func soleWinner(losers int, worlds ...*world) (home *world, winner string) {
	w := worlds[0]
	w.t.Helper()
	w.until(func() error {
		var all []v1.HelmRelease
		installed := 0
		for _, each := range worlds {
			list, err := w.cluster.HelmReleases(each.ns).List(w.ctx, metav1.ListOptions{})
			w.NoError(err)
			records, err := each.api("Secret").List(w.ctx, metav1.ListOptions{LabelSelector: "owner=helm"})
			w.NoError(err)
			all, installed = append(all, list.Items...), installed+len(records.Items)
		}
		i := slices.IndexFunc(all, func(hr v1.HelmRelease) bool { return isReady(&hr) })
		if i < 0 {
			return errors.New("none is ready")
		}
		home, winner = w.in(all[i].Namespace), all[i].Name
		refused := 0
		for _, hr := range all {
			ready := condition(&hr, v1.ConditionReady)
			if ready.Reason == v1.ReasonChartClaimConflict && strings.Contains(ready.Message, all[i].Key().String()+":") &&
				conditions(&hr) == "Ready=False Released=False Stalled=True" && len(hr.Finalizers) == 0 {
				refused++
			}
		}
		if installed != 1 || refused != losers || len(all) != losers+1 {
			return fmt.Errorf("of %d, %d are installed and %d refused", len(all), installed, refused)
		}
		return nil
	})
	for _, each := range worlds {
		want := ""
		if each.ns == home.ns {
			want = fmt.Sprintf("chart:%s release:%[1]s", winner)
		}
		each.claimsBecome(want)
	}
	return home, winner
}

// mostAtOnce watches the namespaces' Helm records. The function that it returns
// gives how many there ever were, and the most at one time.
func (w *world) mostAtOnce(worlds ...*world) func() (ever, most int) {
	config := rest.CopyConfig(w.cluster.Config)
	config.Timeout = 0
	watcher, err := metadata.NewForConfigOrDie(config).Resource(cluster.Secrets).Watch(w.ctx, metav1.ListOptions{LabelSelector: "owner=helm", ResourceVersion: "0"})
	w.NoError(err)
	var (
		mu                sync.Mutex
		alive, ever, most int
	)
	go func() {
		for event := range watcher.ResultChan() {
			record, ok := event.Object.(*cluster.Metadata)
			if !ok || !slices.ContainsFunc(worlds, func(w *world) bool { return w.ns == record.Namespace }) {
				continue
			}
			mu.Lock()
			switch event.Type {
			case watch.Added:
				alive, ever, most = alive+1, ever+1, max(most, alive+1)
			case watch.Deleted:
				alive--
			}
			mu.Unlock()
		}
	}()
	return func() (int, int) {
		mu.Lock()
		defer mu.Unlock()
		return ever, most
	}
}

func raceForOneSource(worlds ...*world) {
	w := worlds[0]
	// A slow teardown gives a successor every chance to come too early.
	w.commit(rig.Files{"templates/hook.yaml": hookPod("post-delete", "hookImage")})
	records := w.mostAtOnce(worlds...)
	stampede(50, worlds...)
	home, winner := soleWinner(49, worlds...)

	home.delete(winner)
	w.False(home.exists("Deployment", winner))
	soleWinner(48, worlds...)
	becomes(w, "installs in all, and at one time", "2 1", func() string { return fmt.Sprint(records()) })
}

func TestFiftyRaceForOneSource(t *testing.T) {
	raceForOneSource(private(t, "--chart-claim-scope=cluster").raced().start())
}

func TestTwoOperatorsRaceForOneSource(t *testing.T) {
	w := private(t, "--chart-claim-scope=cluster").raced().start()
	other := w.in(w.newNamespace())
	other.operator = w.newOperator("--chart-claim-scope=cluster", "--allow-namespace="+other.ns, "--claim-namespace="+w.ns)
	raceForOneSource(w, other.start())
}

func TestByDefaultOneChartInstallsManyTimes(t *testing.T) {
	w := shared(t)
	stampede(10, w)
	for i := range 10 {
		w.ready(fmt.Sprint("r", i))
	}
	w.Len(w.leases(), 20)
}

func TestExclusiveChartSpansNamespaces(t *testing.T) {
	w := shared(t)
	other := w.in(w.newNamespace())
	w.commitAt("exclusive", rig.SampleChart())
	w.install("first", "chart: {path: exclusive}")
	other.apply("second", "chart: {path: exclusive, ref: other}")
	other.reports("second", v1.ReasonChartClaimConflict, w.ns+"/first")
}

func TestNamespaceScope(t *testing.T) {
	w := private(t, "--chart-claim-scope=namespace").start()
	w.install("first")
	w.apply("second")
	w.reports("second", v1.ReasonChartClaimConflict, "in namespace "+w.ns)
	w.edit("second", "targetNamespace: %s", w.newNamespace())
	w.ready("second")
}

func TestTwoHelmReleasesNeverShareARelease(t *testing.T) {
	w := shared(t)
	var creating sync.WaitGroup
	for _, name := range []string{"a", "b"} {
		creating.Go(func() { w.apply(name, "releaseName: web, values: {greeting: "+name+"}") })
	}
	creating.Wait()
	becomes(w, "one has installed", true, func() bool { return w.greeting("web") != "" })
	winner, loser := w.greeting("web"), map[string]string{"a": "b", "b": "a"}[w.greeting("web")]
	w.ready(winner)
	hr := w.reports(loser, v1.ReasonReleaseClaimConflict, w.ns+"/"+winner)
	w.Empty(hr.Finalizers)
	w.Empty(hr.Status.ReleaseName)
	w.event(loser, "Warning", "FailedReleaseSync", "is claimed by")

	before := w.get("ConfigMap", "web")
	w.delete(loser)
	w.idlePasses("web")
	w.Equal(before, w.get("ConfigMap", "web"))
	w.Equal("1:deployed", w.history("web"))
	w.Equal(fmt.Sprintf("chart:%s release:%[1]s", winner), w.claims())
}

func TestClaimOfAHolderThatCrashedBeforeItsFinalizer(t *testing.T) {
	w := private(t, "--chart-claim-scope=cluster")
	proxy := w.throughProxy()
	proxy.Judge(func(r *http.Request) rig.Fate {
		if r.Method == http.MethodPatch {
			return rig.Refuse
		}
		return rig.Forward
	})
	w.start().apply("ghost")
	w.claimsBecome("chart:ghost release:ghost")
	w.operator.Kill()
	w.delete("ghost")
	proxy.Judge(nil)

	stampede(8, w)
	soleWinner(7, w.start())
}

func TestClaimOfAHolderThatPointsElsewhere(t *testing.T) {
	w := private(t, "--chart-claim-scope=cluster").start()
	w.commitAt("other", rig.SampleChart())
	w.install("holder", w.spelling(0))
	stampede(5, w)
	soleWinner(5, w)

	w.edit("holder", "chart: {path: other}")
	w.ready("holder")
	var successor string
	w.until(func() error {
		if held := strings.Fields(w.claims()); len(held) == 4 && strings.HasPrefix(held[1], "chart:r") {
			successor = strings.TrimPrefix(held[1], "chart:")
			return nil
		}
		return fmt.Errorf("claims: %s", w.claims())
	})
	w.ready(successor)

	// Pointing back loses, and the release runs on, with its claims, until it is deleted.
	w.edit("holder", "chart: {path: %s}, values: {greeting: back}", chartPath)
	w.reports("holder", v1.ReasonChartClaimConflict, w.ns+"/"+successor)
	w.claimsBecome(fmt.Sprintf("chart:holder chart:%s release:holder release:%[1]s", successor))
	w.Equal("hello", w.greeting("holder"))
	w.delete("holder")
	w.False(w.exists("Deployment", "holder"))
	soleWinner(4, w)
}

func TestInstalledReleasesGetLostLeasesBack(t *testing.T) {
	w := private(t, "--chart-claim-scope=cluster").start()
	w.commitAt("other", rig.SampleChart())
	w.install("zinstalled")
	// These come first in every listing.
	w.apply("asource")
	w.apply("aname", "releaseName: zinstalled, chart: {path: other}, values: {greeting: stolen}")
	intact := func() {
		t.Helper()
		w.claimsBecome("chart:zinstalled release:zinstalled")
		w.ready("zinstalled")
		w.reports("asource", v1.ReasonChartClaimConflict, "zinstalled")
		w.reports("aname", v1.ReasonReleaseClaimConflict, "zinstalled")
		w.Equal("1:deployed", w.history("zinstalled"))
		w.Empty(w.history("asource"))
	}
	intact()
	w.kubectl("delete", "leases", "--all")
	intact()

	// A restore from a backup brings back neither Leases nor statuses.
	w.operator.Kill()
	w.kubectl("delete", "leases", "--all")
	for _, name := range []string{"zinstalled", "asource", "aname"} {
		w.patch("HelmRelease", name, "{status: null}", "status")
	}
	w.start()
	intact()
}

func TestSweepRemovesStaleClaims(t *testing.T) {
	w := private(t, "--charts-sync-interval=200ms").start()
	w.install("web")
	for name, holder := range map[string]string{"of-nobody": "gone", "unwanted": "web"} {
		w.create(fmt.Sprintf(`{apiVersion: coordination.k8s.io/v1, kind: Lease,
			metadata: {name: %s, labels: {helm.fluxcd.io/claim: chart}}, spec: {holderIdentity: %s/%s}}`, name, w.ns, holder))
	}
	w.create("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: no-claim}, spec: {holderIdentity: " + w.ns + "/gone}}")
	w.claimsBecome("chart:web release:web")
	w.True(w.exists("Lease", "no-claim"))
}

func TestRecreatedHelmReleaseKeepsItsRelease(t *testing.T) {
	w := private(t).start()
	long := strings.Repeat("long-", 20) + "name"
	w.install(long, "releaseName: web")
	w.operator.Kill()
	w.patch("HelmRelease", long, "{metadata: {finalizers: null}}")
	w.delete(long)
	w.apply(long, "releaseName: web")
	hr := w.start().ready(long)
	w.Equal("1:deployed", w.history("web"))
	for _, lease := range w.leases() {
		w.EqualValues(hr.UID, lease.Annotations["helm.fluxcd.io/holder-uid"])
	}

	// The name is too long for the record's label, and still protects it.
	w.operator.Kill()
	w.kubectl("delete", "leases", "--all")
	w.apply("a", "releaseName: web")
	w.start().reports("a", v1.ReasonReleaseClaimConflict, long)
}

func TestRefusedMoveWritesNoLease(t *testing.T) {
	w := private(t, "--chart-claim-scope=cluster")
	proxy := w.throughProxy()
	w.commitAt("other", rig.SampleChart())
	w.start().install("holder")
	w.install("mover", "chart: {path: other}")
	created := proxy.Count(http.MethodPost, "/leases")
	w.edit("mover", "releaseName: moved, chart: {path: %s}", chartPath)
	w.reports("mover", v1.ReasonChartClaimConflict)
	w.claimsBecome("chart:holder chart:mover release:holder release:mover")
	w.Zero(created.Load())
}

// Until the watch tells of its end, the operator's cache shows the HelmRelease with the finalizer.
func TestTeardownIsNotRepeatedFromALaggingCache(t *testing.T) {
	w := private(t, "--charts-sync-interval=100ms")
	proxy := w.throughProxy()
	w.start().install("web")
	w.install("clock")

	held, requests := make(chan func(), 1), new(atomic.Int64)
	var once sync.Once
	proxy.Judge(func(r *http.Request) rig.Fate {
		if r.Method == http.MethodDelete {
			once.Do(func() { held <- proxy.HoldWatches() })
		}
		return rig.Forward
	})
	w.delete("web")
	defer (<-held)()
	proxy.Judge(func(r *http.Request) rig.Fate {
		if strings.HasSuffix(r.URL.Path, "/web") || (r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/leases")) {
			requests.Add(1)
		}
		return rig.Forward
	})
	w.idlePasses("clock")
	w.Zero(requests.Load())
	w.Equal("chart:clock release:clock", w.claims())
}
