package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

func (w *world) json(text string) []byte {
	w.t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(text))
	w.NoError(err, text)
	return converted
}

// api finds a kind by its name alone. Other tests may define the same one in their own group.
// "HelmRelease" is Flux v1's.
func (w *world) api(kind string) (api dynamic.ResourceInterface) {
	w.t.Helper()
	var notBefore time.Time
	w.until(func() error {
		apis, err := w.cluster.Discovery.APIs(w.ctx, notBefore)
		notBefore = time.Now()
		if err != nil {
			return err
		}
		for _, resource := range apis.Kinds() {
			owner, custom := strings.CutSuffix(resource.GroupVersionKind.Group, ".example.com")
			if resource.GroupVersionKind.Kind != kind || (custom && owner != w.ns) || resource.GroupVersionKind.Group == "helm.toolkit.fluxcd.io" {
				continue
			}
			api = w.cluster.Dynamic.Resource(resource.Resource)
			if resource.Namespaced() {
				api = w.cluster.Dynamic.Resource(resource.Resource).Namespace(w.ns)
			}
			return nil
		}
		return fmt.Errorf("the cluster has no kind %s", kind)
	})
	return api
}

func (w *world) create(manifest string) *unstructured.Unstructured {
	w.t.Helper()
	object := &unstructured.Unstructured{}
	w.NoError(object.UnmarshalJSON(w.json(manifest)))
	created, err := w.api(object.GetKind()).Create(w.ctx, object, metav1.CreateOptions{FieldValidation: "Strict"})
	w.NoError(err)
	return created
}

// get returns nil for an object that does not exist.
func (w *world) get(kind, name string) *unstructured.Unstructured {
	w.t.Helper()
	object, err := w.api(kind).Get(w.ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	w.NoError(err)
	return object
}

func (w *world) exists(kind, name string) bool { return w.get(kind, name) != nil }

// field reads a dotted path of an object that must exist.
func (w *world) field(kind, name, path string) any {
	w.t.Helper()
	object := w.get(kind, name)
	w.NotNil(object, "%s %s", kind, name)
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...)
	return value
}

func (w *world) uid(kind, name string) any { return w.field(kind, name, "metadata.uid") }

func (w *world) patch(kind, name, patch string, subresource ...string) {
	w.t.Helper()
	_, err := w.api(kind).Patch(w.ctx, name, types.MergePatchType, w.json(patch), metav1.PatchOptions{FieldValidation: "Strict"}, subresource...)
	w.NoError(err)
}

func (w *world) remove(kind, name string) {
	w.t.Helper()
	w.NoError(w.api(kind).Delete(w.ctx, name, metav1.DeleteOptions{}))
}

func (w *world) gone(kind, name string) {
	w.t.Helper()
	becomes(w, kind+" "+name+" exists", false, func() bool { return w.exists(kind, name) })
}

// manifest is a HelmRelease of the sample chart whose release has its own name.
// Each spec is merged over that.
func (w *world) manifest(name string, specs ...string) string {
	w.t.Helper()
	merged := w.json(fmt.Sprintf("{releaseName: %s, chart: {git: %q, path: %s}}", name, w.repo.URL, chartPath))
	for _, spec := range specs {
		var err error
		merged, err = jsonpatch.MergePatch(merged, w.json("{"+spec+"}"))
		w.NoError(err)
	}
	return fmt.Sprintf("{apiVersion: helm.fluxcd.io/v1, kind: HelmRelease, metadata: {name: %s}, spec: %s}", name, merged)
}

func (w *world) apply(name string, specs ...string) {
	w.t.Helper()
	w.create(w.manifest(name, specs...))
}

// install applies a HelmRelease and waits until it is ready.
func (w *world) install(name string, specs ...string) *v1.HelmRelease {
	w.t.Helper()
	w.apply(name, specs...)
	return w.ready(name)
}

// edit merges a change into the spec.
func (w *world) edit(name, spec string, args ...any) {
	w.t.Helper()
	w.patch("HelmRelease", name, "{spec: {"+fmt.Sprintf(spec, args...)+"}}")
}

func (w *world) request(name string) {
	w.t.Helper()
	w.patch("HelmRelease", name, fmt.Sprintf("{metadata: {annotations: {%s: %s}}}", v1.RequestedAtAnnotation, uniqueName()))
}

// delete removes a HelmRelease and waits until it is gone.
func (w *world) delete(name string) {
	w.t.Helper()
	w.remove("HelmRelease", name)
	w.gone("HelmRelease", name)
}

func (w *world) helmRelease(name string) *v1.HelmRelease {
	w.t.Helper()
	hr, err := w.cluster.HelmReleases(w.ns).Get(w.ctx, name, metav1.GetOptions{})
	w.NoError(err)
	return hr
}

// await waits for a status that describes the present spec and satisfies ok.
func (w *world) await(name, what string, ok func(*v1.HelmRelease) bool) (hr *v1.HelmRelease) {
	w.t.Helper()
	w.until(func() error {
		hr = w.helmRelease(name)
		if hr.Status.ObservedGeneration != hr.Generation || !ok(hr) {
			status, _ := yaml.Marshal(hr.Status)
			return fmt.Errorf("HelmRelease %s, generation %d, is not %s:\n%s", name, hr.Generation, what, status)
		}
		return nil
	})
	return hr
}

// condition is the zero value for one that is absent.
func condition(hr *v1.HelmRelease, kind v1.ConditionType) v1.Condition {
	if found := hr.Status.Condition(kind); found != nil {
		return *found
	}
	return v1.Condition{}
}

// conditions lists "Type=Status" for each condition, by type.
func conditions(hr *v1.HelmRelease) string {
	var all []string
	for _, c := range hr.Status.Conditions {
		all = append(all, fmt.Sprintf("%s=%s", c.Type, c.Status))
	}
	return strings.Join(all, " ")
}

func isReady(hr *v1.HelmRelease) bool {
	ready := condition(hr, v1.ConditionReady)
	return ready.Status == metav1.ConditionTrue && ready.Reason == string(v1.PhaseSucceeded)
}

func (w *world) ready(name string) *v1.HelmRelease {
	w.t.Helper()
	return w.await(name, "ready", isReady)
}

// released waits until the HelmRelease is ready at a commit.
func (w *world) released(name, commit string) *v1.HelmRelease {
	w.t.Helper()
	return w.await(name, "ready at "+commit, func(hr *v1.HelmRelease) bool { return isReady(hr) && hr.Status.Revision == commit })
}

// reports waits until Ready has the reason, and a message with all the parts.
func (w *world) reports(name, reason string, parts ...string) *v1.HelmRelease {
	w.t.Helper()
	return w.await(name, fmt.Sprintf("%s %q", reason, parts), func(hr *v1.HelmRelease) bool {
		ready := condition(hr, v1.ConditionReady)
		return ready.Reason == reason && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(ready.Message, part) })
	})
}

// greeting is what the release's live ConfigMap says, or "".
func (w *world) greeting(release string) string {
	w.t.Helper()
	if !w.exists("ConfigMap", release) {
		return ""
	}
	greeting, _ := w.field("ConfigMap", release, "data.greeting").(string)
	return greeting
}

func (w *world) greets(release, want string) {
	w.t.Helper()
	becomes(w, "the greeting of "+release, want, func() string { return w.greeting(release) })
}

func (w *world) records(release string) []corev1.Secret {
	w.t.Helper()
	list, err := w.cluster.Core.CoreV1().Secrets(w.ns).List(w.ctx, metav1.ListOptions{LabelSelector: "owner=helm,name=" + release})
	w.NoError(err)
	version := func(record corev1.Secret) int {
		n, _ := strconv.Atoi(record.Labels["version"])
		return n
	}
	slices.SortFunc(list.Items, func(a, b corev1.Secret) int { return version(a) - version(b) })
	return list.Items
}

// history reads like "1:superseded 2:deployed".
func (w *world) history(release string) string {
	w.t.Helper()
	var revisions []string
	for _, record := range w.records(release) {
		revisions = append(revisions, record.Labels["version"]+":"+record.Labels["status"])
	}
	return strings.Join(revisions, " ")
}

func (w *world) historyBecomes(release, want string) {
	w.t.Helper()
	becomes(w, "the history of "+release, want, func() string { return w.history(release) })
}

// leases returns the claims of the namespace's HelmReleases.
func (w *world) leases() []coordinationv1.Lease {
	w.t.Helper()
	list, err := w.cluster.Core.CoordinationV1().Leases("").List(w.ctx, metav1.ListOptions{LabelSelector: "helm.fluxcd.io/claim in (release, chart)"})
	w.NoError(err)
	return slices.DeleteFunc(list.Items, func(lease coordinationv1.Lease) bool { return !strings.HasPrefix(*lease.Spec.HolderIdentity, w.ns+"/") })
}

// claims reads like "chart:a release:a".
func (w *world) claims() string {
	w.t.Helper()
	var held []string
	for _, lease := range w.leases() {
		held = append(held, lease.Labels["helm.fluxcd.io/claim"]+":"+strings.TrimPrefix(*lease.Spec.HolderIdentity, w.ns+"/"))
	}
	slices.Sort(held)
	return strings.Join(held, " ")
}

func (w *world) claimsBecome(want string) {
	w.t.Helper()
	becomes(w, "the claims", want, w.claims)
}

// event waits for an Event about a HelmRelease.
func (w *world) event(name, kind, reason, part string) {
	w.t.Helper()
	w.until(func() error {
		list, err := w.cluster.Core.CoreV1().Events(w.ns).List(w.ctx, metav1.ListOptions{FieldSelector: "involvedObject.name=" + name})
		if err != nil || slices.ContainsFunc(list.Items, func(e corev1.Event) bool {
			component := map[string]string{"helm.fluxcd.io/v1": "helm-operator", "helm.toolkit.fluxcd.io/v2": "helm-controller"}[e.InvolvedObject.APIVersion]
			return e.Type == kind && e.Reason == reason && e.Source.Component == component && strings.Contains(e.Message, part)
		}) {
			return err
		}
		return fmt.Errorf("no %s Event %s with %q among %v", kind, reason, part, list.Items)
	})
}

// template renders an object of a kind that needs nothing but a name.
func template(kind, name string, extra ...string) string {
	apiVersion := "v1"
	if kind == "ClusterRole" {
		apiVersion = "rbac.authorization.k8s.io/v1"
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n%s\n", apiVersion, kind, name, strings.Join(extra, "\n"))
}

// hookPod is a Pod for a hook or test, whose image is the value of that name.
func hookPod(hook, imageValue string) string {
	return template("Pod", "{{ .Release.Name }}-"+hook, "  annotations: {helm.sh/hook: "+hook+"}",
		"spec: {restartPolicy: Never, containers: [{name: main, image: {{ .Values."+imageValue+" | default \"fine\" }} }]}")
}

// crd defines a kind in a group of the test's own, and returns its name.
func (w *world) crd(kind string) (name, manifest string) { return rig.CRD(w.ns+".example.com", kind) }
