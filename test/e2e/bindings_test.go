package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

const crdKind = "CustomResourceDefinition"

// claimHome is the world as seen from the namespace of its operator's Leases.
func (w *world) claimHome() *world {
	if w.operator == sharedOperator {
		return w.in("default")
	}
	return w
}

// bindings returns the entries for the test's own group.
func (w *world) bindings() (record crds.Record) {
	if lease := w.claimHome().get("Lease", crds.LeaseName); lease != nil {
		_ = json.Unmarshal([]byte(lease.GetAnnotations()[crds.Annotation]), &record) // A test may have corrupted it.
	}
	maps.DeleteFunc(record, func(name string, _ crds.Entry) bool { return !strings.Contains(name, w.ns) })
	return record
}

// ownersBecome takes "plural:release" for each entry, in order.
func (w *world) ownersBecome(want string) {
	w.t.Helper()
	becomes(w, "the bindings", want, func() string {
		var entries []string
		for name, entry := range w.bindings() {
			plural, _, _ := strings.Cut(name, ".")
			entries = append(entries, plural+":"+strings.TrimPrefix(entry.Owner, w.ns+"/"))
		}
		slices.Sort(entries)
		return strings.Join(entries, " ")
	})
}

func (w *world) bound(name string, crds ...string) {
	w.t.Helper()
	w.await(name, fmt.Sprint("bound to ", crds), func(hr *v1.HelmRelease) bool { return slices.Equal(hr.Status.BoundResources, crds) })
}

func (w *world) instanceOf(kind string) string {
	return fmt.Sprintf("{apiVersion: %s.example.com/v1, kind: %s, metadata: {name: data}}", w.ns, kind)
}

// edition marks a CRD's schema, so that one can tell whose it is.
func edition(crd, text string) string {
	return strings.Replace(crd, "{type: object,", "{description: "+text+", type: object,", 1)
}

func (w *world) editionOf(crd string) any {
	versions, _ := w.field(crdKind, crd, "spec.versions").([]any)
	text, _, _ := unstructured.NestedString(versions[0].(map[string]any), "schema", "openAPIV3Schema", "description")
	return text
}

func bareChart(files rig.Files) rig.Files {
	return files.With(rig.Files{"Chart.yaml": "{apiVersion: v2, name: bare, version: 1.0.0}"})
}

func atOnce(names []string, do func(name string)) {
	var all sync.WaitGroup
	for _, name := range names {
		all.Go(func() { do(name) })
	}
	all.Wait()
}

// oneWins waits until one of the HelmReleases is ready and the others name it.
func (w *world) oneWins(names []string) (winner string) {
	w.t.Helper()
	w.until(func() error {
		all := must(w.cluster.HelmReleases(w.ns).List(w.ctx, metav1.ListOptions{})).Items
		all = slices.DeleteFunc(all, func(hr v1.HelmRelease) bool { return !slices.Contains(names, hr.Name) })
		ready := slices.DeleteFunc(slices.Clone(all), func(hr v1.HelmRelease) bool { return !isReady(&hr) })
		w.LessOrEqual(len(ready), 1)
		if len(ready) == 0 {
			return errors.New("none is ready")
		}
		winner = ready[0].Name
		for _, hr := range all {
			said := condition(&hr, v1.ConditionReady)
			if hr.Name != winner && (hr.Status.ObservedGeneration != hr.Generation || said.Reason != v1.ReasonResourceConflict || !strings.Contains(said.Message+" ", "release "+w.ns+"/"+winner+" ")) {
				return fmt.Errorf("%s has won, and %s says %s: %s", winner, hr.Name, said.Reason, said.Message)
			}
		}
		return nil
	})
	return winner
}

func TestTwentyRaceForOneObject(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{crdKind, "ClusterRole", "ConfigMap"} {
		t.Run(kind, func(t *testing.T) {
			w := shared(t)
			for round := range 20 {
				custom := fmt.Sprint("Prize", round)
				name, manifest := w.crd(custom)
				if kind != crdKind {
					manifest = template(kind, name)
				}
				w.commitAt(custom, bareChart(rig.Files{"templates/prize.yaml": manifest}))
				var names []string
				for i := range 20 {
					names = append(names, fmt.Sprintf("r%d-%d", round, i))
				}
				atOnce(names, func(name string) { w.apply(name, "chart: {path: "+custom+"}") })
				winner := w.oneWins(names)
				prize := w.get(kind, name)
				w.Equal(winner, prize.GetAnnotations()["meta.helm.sh/release-name"])
				losers := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == winner })
				if kind == crdKind {
					w.bound(winner, name)
					defer w.survives(custom)()
					// Now that there is something to lose, every loser fails once more.
					atOnce(losers, func(name string) { w.edit(name, "values: {again: true}") })
					w.Equal(winner, w.oneWins(names))
				}
				atOnce(losers, w.delete)
				w.Equal(prize.GetUID(), w.get(kind, name).GetUID())
				w.Equal(prize.GetAnnotations(), w.get(kind, name).GetAnnotations())
			}
		})
	}
}

// survives makes a custom resource, and returns the check that it still exists.
func (w *world) survives(kind string) func() {
	uid := w.create(w.instanceOf(kind)).GetUID()
	return func() { w.EqualValues(uid, w.uid(kind, "data")) }
}

func TestOverlappingCRDsDoNotDeadlock(t *testing.T) {
	w := shared(t)
	for round := range 3 {
		left, leftCRD := w.crd(fmt.Sprint("Left", round))
		right, rightCRD := w.crd(fmt.Sprint("Right", round))
		own, ownCRD := w.crd(fmt.Sprint("Own", round))
		a, b := fmt.Sprint("a", round), fmt.Sprint("b", round)
		w.commitAt(a, bareChart(rig.Files{"templates/1.yaml": leftCRD, "templates/2.yaml": rightCRD}))
		w.commitAt(b, bareChart(rig.Files{"templates/1.yaml": rightCRD, "templates/2.yaml": leftCRD, "crds/own.yaml": ownCRD}))
		atOnce([]string{a, b}, func(name string) { w.apply(name, "chart: {path: "+name+"}") })

		if winner := w.oneWins([]string{a, b}); winner == b {
			w.bound(b, left, own, right)
			w.bound(a)
		} else {
			w.bound(a, left, right)
			w.False(w.exists(crdKind, own), "the loser has applied nothing")
			w.NotContains(w.bindings(), own, "and holds nothing")
		}
	}
}

func TestReservationIsRenewedAndThenExpires(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Promise")
	w.commit(rig.Files{"templates/crd.yaml": crd, "templates/hook.yaml": hookPod("pre-install", "hookImage")})
	w.apply("slow", "values: {hookImage: endless}")
	w.ownersBecome("promises:slow")
	first := w.bindings()[name].Expires
	becomes(w, "a renewal", true, func() bool { return w.bindings()[name].Expires.After(first) })

	copied := strings.Replace(crd, "metadata:", "metadata:\n  annotations: {"+crds.OwnerAnnotation+": old/one}", 1)
	for _, refusal := range []string{w.tryCreate(crd), w.tryCreate(crd, "--dry-run=server"), w.tryCreate(copied)} {
		w.Contains(refusal, "is reserved by release "+w.ns+"/slow")
	}
	w.edit("slow", "suspend: true")
	w.reports("slow", v1.ReasonSuspended)
	expires := w.bindings()[name].Expires
	w.apply("next")
	w.reports("next", v1.ReasonResourceConflict, "is reserved by release "+w.ns+"/slow")
	w.ready("next")
	w.False(w.get(crdKind, name).GetCreationTimestamp().Time.Before(expires))
	w.ownersBecome("promises:next")
}

func TestDroppedCRDStaysBound(t *testing.T) {
	w := shared(t)
	shipped, shippedCRD := w.crd("Shipped")
	templated, templatedCRD := w.crd("Templated")
	w.commit(rig.Files{"crds/a.yaml": shippedCRD, "templates/b.yaml": templatedCRD, "templates/instance.yaml": w.instanceOf("Templated")})
	w.commitAt("rival", bareChart(rig.Files{"templates/a.yaml": shippedCRD}))
	w.install("web")
	w.True(w.exists("Templated", "data"), "a CRD and its first resource come together")
	defer w.survives("Shipped")()

	w.released("web", w.push(rig.Files{"crds/a.yaml": "", "templates/b.yaml": "", "templates/instance.yaml": ""}))
	w.apply("rival", "chart: {path: rival}")
	w.reports("rival", v1.ReasonResourceConflict, "belongs to release "+w.ns+"/web")
	w.edit("web", "chart: {git: %q}", w.git.URL+"/gone")
	w.reports("web", "ChartFetchFailed")
	w.bound("web", shipped, templated)
	w.ownersBecome("shippeds:web templateds:web")

	w.remove(crdKind, templated)
	w.bound("web", shipped)
	w.delete("web")
	w.request("rival")
	w.ready("rival")
	w.bound("rival", shipped)
	w.ownersBecome("shippeds:rival")
	w.delete("rival")
	w.Nil(w.get(crdKind, shipped).GetDeletionTimestamp(), "it came from crds/")
}

func TestCRDPolicies(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Common")
	disabled, disabledCRD := w.crd("Disabled")
	w.commit(dependsOn("{name: db, version: 1.0.0, condition: db.enabled}").
		With(subchart("db", "1.0.0").With(rig.Files{"crds/disabled.yaml": disabledCRD, "crds/older.yaml": edition(crd, "older")}).Under("charts/db")).
		With(rig.Files{"crds/common.yaml": edition(crd, "one")}))
	const withoutDB = "values: {db: {enabled: false}}"
	w.install("owner", withoutDB, "crds: Skip")
	w.False(w.exists(crdKind, name))
	w.edit("owner", "crds: Create")
	w.bound("owner", name)
	w.ready("owner")
	w.False(w.exists(crdKind, disabled))

	w.released("owner", w.push(rig.Files{"crds/common.yaml": edition(crd, "two")}))
	w.Empty(w.install("user", withoutDB, "crds: CreateReplace").Status.BoundResources)
	w.event("user", "Warning", "CRDDiffers", "its owner is "+w.ns+"/owner")
	w.Equal("one", w.editionOf(name))
	w.edit("owner", "crds: CreateReplace")
	w.ready("owner")
	w.Equal("two", w.editionOf(name))

	uid := w.uid(crdKind, name)
	w.delete("owner")
	w.ownersBecome("")
	w.released("user", w.push(rig.Files{"crds/common.yaml": edition(crd, "three")}))
	w.bound("user", name)
	w.Equal("three", w.editionOf(name))
	w.edit("user", "values: null, releaseName: renamed, deletionPolicy: Uninstall")
	w.ownersBecome("commons:renamed disableds:renamed")
	w.edit("user", "values: {greeting: again}")
	w.ready("user")
	w.Equal("three", w.editionOf(name), "the parent's counts, not the subchart's")
	w.delete("user")
	w.Equal(uid, w.uid(crdKind, name))
}

func TestTemplatedCRDGoesUnlessAnotherShipsIt(t *testing.T) {
	w := shared(t)
	common, commonCRD := w.crd("Common")
	sole, soleCRD := w.crd("Sole")
	w.commit(rig.Files{"templates/common.yaml": commonCRD, "templates/sole.yaml": soleCRD})
	w.commitAt("user", bareChart(rig.Files{"crds/common.yaml": commonCRD}))
	w.install("owner")
	w.install("user", "chart: {path: user}, crds: Skip")
	w.delete("owner")
	w.gone(crdKind, sole)
	w.Nil(w.get(crdKind, common).GetDeletionTimestamp())

	w.edit("user", "crds: Create")
	w.bound("user", common)
	w.delete("user")
	w.Nil(w.get(crdKind, common).GetDeletionTimestamp())
}

func TestReleaseRacingKubectlNeverOverwrites(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"templates", "crds"} {
		check := func(w *world, name string) {
			if folder == "templates" {
				w.reports("web", v1.ReasonResourceConflict, name+" exists and belongs to no Helm 3 release")
			} else {
				w.ready("web")
				w.edit("web", "values: {greeting: again}")
				w.ready("web")
			}
			w.bound("web")
			w.delete("web")
			w.Equal("kubectl", w.editionOf(name))
			w.Nil(w.get(crdKind, name).GetDeletionTimestamp())
		}
		t.Run(folder+" with no webhook, at the last moment", func(t *testing.T) {
			w := private(t)
			name, crd := w.crd("Contested")
			w.commit(rig.Files{folder + "/crd.yaml": edition(crd, "chart")})
			overtake := sync.OnceFunc(func() { w.create(edition(crd, "kubectl")) })
			w.throughProxy().Judge(func(r *http.Request) rig.Fate {
				if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/customresourcedefinitions") {
					w.Contains(w.bindings(), name, "the entry comes before the CRD")
					overtake()
				}
				return rig.Forward
			})
			w.start().apply("web", "crds: CreateReplace")
			check(w, name)
		})
		t.Run(folder+" with the webhook", func(t *testing.T) {
			w := shared(t)
			name, crd := w.crd("Contested")
			w.commit(rig.Files{folder + "/crd.yaml": edition(crd, "chart")})
			w.apply("web", "crds: CreateReplace")
			if _, err := w.cluster.Kubectl(edition(crd, "kubectl"), "create", "-f", "-"); err == nil {
				check(w, name)
			} else {
				w.Regexp("is reserved by release|already exists", err.Error())
				w.bound("web", name)
				w.Equal("chart", w.editionOf(name))
			}
		})
	}
}

func TestBindingsAreRebuilt(t *testing.T) {
	w := private(t).start()
	w.install("plain")
	w.False(w.exists("Lease", crds.LeaseName), "a release without CRDs pays nothing")

	shipped, shippedCRD := w.crd("Shipped")
	templated, templatedCRD := w.crd("Templated")
	w.commitAt("a", bareChart(rig.Files{"crds/crd.yaml": shippedCRD}))
	w.commitAt("b", bareChart(rig.Files{"crds/crd.yaml": shippedCRD, "templates/crd.yaml": templatedCRD}))
	w.install("z", "chart: {path: a}")
	w.install("b", "chart: {path: b}")
	intact := func() {
		t.Helper()
		w.ownersBecome("shippeds:z templateds:b")
		w.bound("z", shipped)
		w.bound("b", templated)
	}
	intact()
	for _, damage := range []string{"null", "'not JSON'", `'{"` + shipped + `": {"owner": "wrong/one"}}'`} {
		w.patch("Lease", crds.LeaseName, "{metadata: {annotations: {"+crds.Annotation+": "+damage+"}}}")
		intact()
	}

	w.operator.Kill()
	w.kubectl("delete", "leases", "--all")
	for _, name := range []string{"z", "b"} {
		w.patch("HelmRelease", name, "{status: null}", "status")
	}
	w.start()
	intact()

	// kubectl replace drops the owner's annotation, and then the status is what is left.
	w.patch(crdKind, shipped, "{metadata: {annotations: null}}")
	w.remove("Lease", crds.LeaseName)
	intact()
}

func TestFullAnnotationIsRefusedClearly(t *testing.T) {
	w := private(t).start()
	full := crds.Record{}
	for i := range 832 {
		full[fmt.Sprintf("%0253d", i)] = crds.Entry{Owner: "a/bcdefg", Expires: time.Now().Add(time.Hour).UTC().Truncate(time.Second)}
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		Name: crds.LeaseName, Annotations: map[string]string{crds.Annotation: string(must(json.Marshal(full)))},
	}}
	must(w.cluster.Core.CoordinationV1().Leases(w.ns).Create(w.ctx, lease, metav1.CreateOptions{}))
	name, crd := w.crd("Late")
	w.commit(rig.Files{"crds/crd.yaml": crd})
	w.apply("web")
	w.reports("web", "DeployFailed", "is full: it has 832 entries", "250 KiB")
	w.False(w.exists(crdKind, name))
}

func TestCRDOfAnotherToolIsNeverTakenOver(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Elsewhere")
	// Its release keeps its records where the operator does not look.
	w.create(edition(crd, "theirs"))
	w.kubectl("annotate", "crd", name, "meta.helm.sh/release-name=theirs", "meta.helm.sh/release-namespace="+w.ns)
	before := w.get(crdKind, name).GetAnnotations()
	for _, folder := range []string{"crds", "templates"} {
		w.commitAt(folder, bareChart(rig.Files{folder + "/crd.yaml": crd}))
		w.apply(folder, "crds: CreateReplace, chart: {path: "+folder+"}")
	}
	w.ready("crds")
	w.reports("templates", v1.ReasonResourceConflict, "belongs to release "+w.ns+"/theirs")
	w.Equal(before, w.get(crdKind, name).GetAnnotations())
	w.Equal("theirs", w.editionOf(name))
}

func TestCRDThatWasMadeAnewIsNotOurs(t *testing.T) {
	w := private(t).start()
	name, crd := w.crd("Remade")
	w.commit(rig.Files{"templates/crd.yaml": crd})
	w.install("web")
	deployed := time.Now()
	w.remove(crdKind, name)
	w.gone(crdKind, name)
	becomes(w, "a later second", true, func() bool { return time.Now().Unix() > deployed.Unix() })
	w.create(edition(crd, "theirs"))
	w.edit("web", "values: {greeting: changed}")
	w.reports("web", v1.ReasonResourceConflict)
	w.delete("web")
	w.Equal("theirs", w.editionOf(name))
	w.Nil(w.get(crdKind, name).GetDeletionTimestamp())
}

func TestLoserOfAnObjectTakesNoCRD(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Untaken")
	w.install("web")
	for _, folder := range []string{"crds", "templates"} {
		w.commitAt(folder, bareChart(rig.Files{folder + "/crd.yaml": crd, "templates/taken.yaml": template("ConfigMap", "web")}))
		w.apply(folder, "chart: {path: "+folder+"}")
		w.reports(folder, v1.ReasonResourceConflict, "ConfigMap")
		w.Empty(w.bindings())
	}
}

func TestCRDAsAHookOrInBothPlaces(t *testing.T) {
	w := shared(t)
	hook, hookCRD := w.crd("Hooked")
	both, bothCRD := w.crd("Both")
	w.commit(rig.Files{
		"templates/hook.yaml": strings.Replace(hookCRD, "metadata:", "metadata:\n  annotations: {helm.sh/hook: pre-install}", 1),
		"templates/both.yaml": bothCRD, "crds/both.yaml": bothCRD,
	})
	w.apply("web", refusedByServer)
	w.reports("web", "DeployFailed", "Invalid value: -1")
	w.edit("web", "values: null")
	w.ready("web")
	w.bound("web", both, hook)
	w.delete("web")
	w.Nil(w.get(crdKind, both).GetDeletionTimestamp())
}

func TestTerminatingCRDBlocksNoUpgrade(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Stuck")
	w.commit(rig.Files{"crds/crd.yaml": crd})
	w.install("web")
	w.patch(crdKind, name, "{metadata: {finalizers: [example.com/held]}}")
	w.remove(crdKind, name)
	w.edit("web", "values: {greeting: remedy}")
	w.greets("web", "remedy")
}

func TestHookOfAnotherReleaseIsNotDeleted(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/hook.yaml": template("ServiceAccount", "migrator", "  annotations: {helm.sh/hook: pre-install}")})
	w.install("first")
	account := w.uid("ServiceAccount", "migrator")
	w.apply("second")
	w.reports("second", v1.ReasonResourceConflict, "migrator belongs to release "+w.ns+"/first")
	w.Equal(account, w.uid("ServiceAccount", "migrator"))
	w.delete("first")
	w.request("second")
	w.ready("second")
}
