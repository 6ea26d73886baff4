package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

// No tick comes in this test, so all that the operator does shows that a watch is current.
func TestWatchesOutliveARestartAndARestore(t *testing.T) {
	w := isolated(t).raced()
	w.NoError(w.cluster.InstallCRD(w.ctx))
	// More than one page of a listing.
	for i := range 520 {
		secret := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": %q, "name": "other-%d", "uid": "uid-%[2]d"}}`, w.ns, i)
		w.NoError(w.cluster.PutInEtcd(w.ctx, fmt.Sprintf("/registry/secrets/%s/other-%d", w.ns, i), []byte(secret)))
	}
	greet := func(greeting string) {
		t.Helper()
		w.put("Secret", "values", rig.Files{"values.yaml": "greeting: " + greeting})
		w.greets("web", greeting)
		w.ready("web")
	}
	repairsDrift := func() {
		t.Helper()
		greeting := w.greeting("web")
		w.editAs("someone", "configmap/web", "{data: {greeting: by hand}}")
		w.greets("web", greeting)
	}
	const noticed = "as after a restore of etcd"
	w.start().apply("web", "driftDetection: {mode: enabled}, valuesFrom: [{secretKeyRef: {name: values}}]")
	greet("first")
	repairsDrift()

	w.patch("Namespace", w.ns, "{metadata: {labels: {later: than-any-secret}}}")
	w.cluster.KillAPIServer()
	w.NoError(w.cluster.StartAPIServer(w.ctx))
	greet("second")
	repairsDrift()
	w.NotContains(w.operator.Log(), noticed)

	snapshot := filepath.Join(t.TempDir(), "snapshot")
	w.historyBecomes("web", "1:superseded 2:deployed")
	w.NoError(w.cluster.SnapshotEtcd(snapshot))
	// These put the lost resourceVersions far ahead of any that the rest of the test reaches.
	for range 2000 {
		w.NoError(w.cluster.PutInEtcd(w.ctx, "/elsewhere", []byte("noise")))
	}
	greet("lost")
	w.edit("web", "values: {replicas: 3}")
	w.ready("web")
	w.install("lost")

	w.NoError(w.cluster.RestoreEtcd(w.ctx, snapshot))
	w.logs(noticed)
	w.idlePasses("web")
	w.Equal("1:superseded 2:deployed", w.history("web"))
	w.Empty(w.history("lost"))
	w.Equal("chart:web release:web", w.claims())
	greet("third")
	repairsDrift()
	w.edit("web", "values: {replicas: 2}")
	w.ready("web")
	w.EqualValues(2, w.field("Deployment", "web", "spec.replicas"))
	w.Equal("1:superseded 2:superseded 3:superseded 4:deployed", w.history("web"))
	w.Equal(1, strings.Count(w.operator.Log(), noticed))
}

// A wait may find an object gone before any watch has found the restore that took it.
func TestObjectThatDisappearsDuringAWaitFailsNoInstall(t *testing.T) {
	w := private(t)
	proxy := w.throughProxy()
	w.start()
	w.apply("web", "wait: true, values: {image: missing}")
	becomes(w, "the Deployment", true, func() bool { return w.exists("Deployment", "web") })
	data := w.alive("ConfigMap", "web")
	w.remove("Deployment", "web")
	reads := proxy.Count(http.MethodGet, "/deployments/web")
	becomes(w, "it has been looked for three times", true, func() bool { return reads.Load() >= 3 })
	w.Equal("1:pending-install", w.history("web"))
	w.NotNil(data)
	w.Equal(data, w.alive("ConfigMap", "web"))
}
