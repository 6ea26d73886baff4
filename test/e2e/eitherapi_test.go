package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/test/rig"
)

// eitherAPI is a world for a test that runs once for each API. The test writes fields as Flux v1's
// spec has them, and all its HelmReleases follow one chart.
type eitherAPI struct {
	*world
	isFluxV2 bool
	// chart and version are what was last published for Flux 2.
	chart   rig.Files
	version int
}

// underBothAPIs gives each run an operator of its own, not yet started.
func underBothAPIs(t *testing.T, test func(*eitherAPI), flags ...string) {
	t.Parallel()
	for _, api := range []string{chartsync.APIFluxV1, chartsync.APIFluxV2} {
		t.Run(api, func(t *testing.T) {
			w := &eitherAPI{world: private(t, append([]string{"--apis=" + api}, flags...)...), isFluxV2: api == chartsync.APIFluxV2, chart: rig.Files{}}
			if w.isFluxV2 {
				w.publish(nil)
			}
			test(w)
		})
	}
}

// publish changes files of the chart, and returns the revision that a status will name.
func (w *eitherAPI) publish(files rig.Files) string {
	w.t.Helper()
	if w.isFluxV2 {
		w.chart, w.version = w.chart.With(files), w.version+1
		version := fmt.Sprintf("0.%d.0", w.version)
		w.fluxPublish("charts", version, w.chart)
		return version
	}
	commit := w.commit(files)
	_ = w.operator.SyncGit() // An operator that is not running fetches when it starts.
	return commit
}

func (w *eitherAPI) helmReleases() dynamic.ResourceInterface {
	version := v1.SchemeGroupVersion
	if w.isFluxV2 {
		version = helmv2.GroupVersion
	}
	return w.cluster.Dynamic.Resource(version.WithResource("helmreleases")).Namespace(w.ns)
}

// fluxV2Annotations stand in for fields of Flux v1's spec.
var fluxV2Annotations = map[string]string{
	"approval": fluxv2.ApprovalAnnotation, "windows": fluxv2.WindowsAnnotation, "dependsOn": fluxv2.DependsOnAnnotation,
	"health": fluxv2.HealthAnnotation, "recreateImmutable": fluxv2.RecreateImmutableAnnotation, "rollbackTo": fluxv2.RollbackToAnnotation,
}

// patchFor turns fields into a merge patch. The field "labels" is for the metadata.
func (w *eitherAPI) patchFor(fields ...string) []byte {
	var spec map[string]any
	w.NoError(json.Unmarshal(w.json("{"+strings.Join(fields, ", ")+"}"), &spec))
	annotations := map[string]any{}
	metadata := map[string]any{"annotations": annotations}
	for field, value := range spec {
		switch annotation := fluxV2Annotations[field]; {
		case field == "labels":
			metadata[field] = value
			delete(spec, field)
		case !w.isFluxV2:
		case field == "timeout":
			spec[field] = fmt.Sprint(value, "s")
		case annotation != "":
			annotations[annotation] = nil
			if value != nil {
				annotations[annotation] = string(must(yaml.Marshal(value)))
			}
			delete(spec, field)
		}
	}
	return must(json.Marshal(map[string]any{"metadata": metadata, "spec": spec}))
}

// declare creates a HelmRelease. Under neither API does it wait for its pods.
func (w *eitherAPI) declare(name string, fields ...string) {
	w.t.Helper()
	base := w.manifest(name)
	if w.isFluxV2 {
		base = fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s}, spec: {interval: 1h,
chart: {spec: {chart: hello, sourceRef: {kind: HelmRepository, name: charts}}},
install: {disableWait: true}, upgrade: {disableWait: true}, rollback: {disableWait: true}}}`, name)
	}
	var object unstructured.Unstructured
	w.NoError(object.UnmarshalJSON(must(jsonpatch.MergePatch(w.json(base), w.patchFor(fields...)))))
	_, err := w.helmReleases().Create(w.ctx, &object, metav1.CreateOptions{FieldValidation: "Strict"})
	w.NoError(err)
}

// deploy is declare, and waits until the HelmRelease is ready.
func (w *eitherAPI) deploy(name string, fields ...string) {
	w.t.Helper()
	w.declare(name, fields...)
	w.stands(name, model.ReasonSucceeded)
}

func (w *eitherAPI) change(name string, fields ...string) {
	w.t.Helper()
	_, err := w.helmReleases().Patch(w.ctx, name, types.MergePatchType, w.patchFor(fields...), metav1.PatchOptions{FieldValidation: "Strict"})
	w.NoError(err)
}

// seen is the HelmRelease as the commands see it.
func (w *eitherAPI) seen(name string) *view.HelmRelease {
	w.t.Helper()
	if w.isFluxV2 {
		return view.FromFluxV2(w.fluxGet(name))
	}
	return view.FromFluxV1(w.helmRelease(name))
}

// stands waits until `get` would show the status, and a message with all the parts.
func (w *eitherAPI) stands(name, reason string, parts ...string) (hr *view.HelmRelease) {
	w.t.Helper()
	w.until(func() error {
		hr = w.seen(name)
		if hr.State.Reason != reason || !hasAll(hr.State.Message, parts) {
			return fmt.Errorf("%s is at %+v, and not at %s %q", name, hr.State, reason, parts)
		}
		return nil
	})
	return hr
}

// healthIs is stands for the condition Healthy.
func (w *eitherAPI) healthIs(name, reason string, parts ...string) (health model.Health) {
	w.t.Helper()
	w.until(func() error {
		health = w.seen(name).Reported.Health
		if health.Reason != reason || !hasAll(health.Message(), parts) {
			return fmt.Errorf("the health of %s is %+v, and not %s %q", name, health, reason, parts)
		}
		return nil
	})
	return health
}

func hasAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// anotherPass returns once the operator has looked at a HelmRelease again.
func (w *eitherAPI) anotherPass(name string) {
	w.t.Helper()
	request := uniqueName()
	patch := fmt.Sprintf("{metadata: {annotations: {%s: %s}}}", v1.RequestedAtAnnotation, request)
	must(w.helmReleases().Patch(w.ctx, name, types.MergePatchType, w.json(patch), metav1.PatchOptions{}))
	becomes(w.world, "the last request that was handled", request, func() string {
		handled, _, _ := unstructured.NestedString(must(w.helmReleases().Get(w.ctx, name, metav1.GetOptions{})).Object, "status", "lastHandledReconcileAt")
		return handled
	})
}

// requestFor matches the requests with a method and a part of a path, other than dry runs.
func requestFor(method, path string) func(*http.Request) bool {
	return func(r *http.Request) bool {
		return r.Method == method && strings.Contains(r.URL.Path, path) && !r.URL.Query().Has("dryRun")
	}
}

// killAt kills the operator when it makes a request, which is not passed on. provoke is to bring that request about.
func (w *world) killAt(proxy *rig.Proxy, isIt func(*http.Request) bool, provoke func()) {
	w.t.Helper()
	var reached atomic.Bool
	proxy.Judge(func(r *http.Request) rig.Fate {
		if reached.Load() || isIt(r) {
			reached.Store(true)
			<-r.Context().Done()
			return rig.Refuse
		}
		return rig.Forward
	})
	provoke()
	becomes(w, "the request is made", true, reached.Load)
	w.operator.Kill()
	proxy.Judge(nil)
}

// setAvailable gives a Deployment of one replica the status that it has when its pod is, or is not, ready.
func (w *world) setAvailable(name string, replicas int) {
	w.t.Helper()
	w.patch("Deployment", name, fmt.Sprintf("{status: {readyReplicas: %[1]d, availableReplicas: %[1]d}}", replicas), "status")
}
