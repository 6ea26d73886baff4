package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// order notes, from a proxy, for which releases a kind of request is made.
func (w *world) order(proxy *rig.Proxy, method string) (sofar func() string) {
	var (
		mu    sync.Mutex
		names []string
	)
	record := regexp.MustCompile(`/secrets/sh\.helm\.release\.v1\.(.*)\.v\d+$`)
	proxy.Judge(func(r *http.Request) rig.Fate {
		if match := record.FindStringSubmatch(r.URL.Path); match != nil && r.Method == method {
			mu.Lock()
			defer mu.Unlock()
			names = append(names, match[1])
		}
		return rig.Forward
	})
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(slices.Compact(slices.Clone(names)), " ")
	}
}

func TestChainInstallsInOrderAndIsUninstalledInReverse(t *testing.T) {
	w := private(t).raced()
	proxy := w.throughProxy()
	w.start()
	installs := w.order(proxy, http.MethodPut)
	for i := 9; i > 0; i-- {
		w.apply(fmt.Sprint("r", i), fmt.Sprintf("dependsOn: [{name: r%d}]", i-1))
	}
	w.reports("r9", v1.ReasonDependencyNotReady, w.ns+"/r8, which is not ready yet")
	w.reports("r1", v1.ReasonDependencyNotReady, w.ns+"/r0, which does not exist")
	// With no ticker and no failure, only events can wake the nine.
	w.apply("r0")
	w.ready("r9")
	w.Equal("r0 r1 r2 r3 r4 r5 r6 r7 r8 r9", installs())

	uninstalls := w.order(proxy, http.MethodDelete)
	w.kubectl("delete", "helmreleases.helm.fluxcd.io", "--all")
	w.Equal("r9 r8 r7 r6 r5 r4 r3 r2 r1 r0", uninstalls())
}

func TestOneCommitChangesADependencyFirst(t *testing.T) {
	w := private(t)
	proxy := w.throughProxy()
	w.commitAt("db", rig.SampleChart())
	// The other spelling has a mirror of its own, which nobody refreshes.
	w.start().install("db", fmt.Sprintf("chart: {git: %q, path: db}", strings.Replace(w.repo.URL, "127.0.0.1", "localhost", 1)))
	w.install("web", "dependsOn: [{name: db}]")

	upgrades := w.order(proxy, http.MethodPut)
	commit := w.commitAt(".", defaults("both").Under("db").With(defaults("both").Under(chartPath)))
	w.request("web")
	w.released("web", commit)
	w.Equal("db web", upgrades())

	// A dependency that fails holds changes, and does not trouble what is running.
	w.commitAt("db", rig.Files{"templates/broken.yaml": "{{ fail \"no\" }}"})
	w.NoError(w.operator.SyncGit())
	w.reports("db", "DeployFailed")
	w.idlePasses("web")
	w.ready("web")
	w.push(defaults("held"))
	w.reports("web", v1.ReasonDependencyNotReady, "/db, which is not ready (DeployFailed)")

	// A dependant that stays does not keep its dependency.
	w.delete("db")
	w.reports("web", v1.ReasonDependencyNotReady, "/db, which does not exist")
}

func TestDependencyCyclesAreNamedAndCanBeDeleted(t *testing.T) {
	w := shared(t)
	other := w.in(w.newNamespace())
	other.install("b")
	w.install("a", "dependsOn: [{name: b, namespace: "+other.ns+"}]")
	other.edit("b", "dependsOn: [{name: a, namespace: %s}], values: {greeting: never}", w.ns)
	hr := other.reports("b", v1.ReasonDependencyCycle, fmt.Sprintf("%[1]s/b -> %[2]s/a -> %[1]s/b", other.ns, w.ns))
	w.Contains(conditions(hr), "Stalled=True")
	w.remove("HelmRelease", "a")
	other.delete("b")
	w.gone("HelmRelease", "a")
}

func TestDependencyInAnotherShardOrNamespace(t *testing.T) {
	w := private(t, "--watch-label-selector=!shard", "--no-cross-namespace-refs").start()
	w.beside("--watch-label-selector=shard=b")
	w.apply("web", "dependsOn: [{name: db}]")
	w.create(strings.Replace(w.manifest("db", "values: {greeting: inline}"), "{name: db}", "{name: db, labels: {shard: b}}", 1))
	w.ready("web")
	w.edit("web", "dependsOn: [{name: db, namespace: elsewhere}]")
	w.reports("web", v1.ReasonInvalidSpec, "--no-cross-namespace-refs")
}

func TestDependantWakesADependencyThatIsBehind(t *testing.T) {
	w := shared(t)
	repo := w.chartRepo()
	repo.publish(sample("1.0.0"))
	w.install("db", fromRepository(repo.URL, "^1"))
	repo.publish(sample("1.1.0"))
	w.install("web", "dependsOn: [{name: db}]")
	w.Equal("1.1.0", w.greeting("db"))
}
