package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/test/rig"
)

// helmControllerPod creates the accounts and rights of a Flux that watches only the world's
// namespace, and returns a pod of its helm-controller.
func (w *world) helmControllerPod() *corev1.Pod {
	w.t.Helper()
	var deployment appsv1.Deployment
	for document := range strings.SplitSeq(w.flux("install", "--export", "--watch-all-namespaces=false"), "\n---\n") {
		var object metav1.PartialObjectMetadata
		w.NoError(yaml.Unmarshal([]byte(document), &object))
		switch {
		case object.Kind == "Deployment" && object.Name == "helm-controller":
			w.NoError(yaml.Unmarshal([]byte(document), &deployment))
		case object.Kind == "ServiceAccount", object.Kind == "ClusterRoleBinding", strings.HasPrefix(object.Name, "crd-controller"):
			w.create(document)
		}
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "helm-controller"}, Spec: deployment.Spec.Template.Spec}
	return must(w.cluster.Core.CoreV1().Pods(w.ns).Create(w.ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))
}

type notification struct {
	InvolvedObject   corev1.ObjectReference
	Severity, Reason string
	Metadata         map[string]string
}

// eventReceiver stands in for notification-controller. It takes each Event, and answers once it is let.
func (w *world) eventReceiver() (url string, received func() []notification, answer func()) {
	var (
		mu  sync.Mutex
		all []notification
	)
	mayAnswer := make(chan struct{})
	answer = sync.OnceFunc(func() { close(mayAnswer) })
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		var one notification
		if json.NewDecoder(request.Body).Decode(&one) != nil {
			response.WriteHeader(http.StatusBadRequest)
			return
		}
		mu.Lock()
		all = append(all, one)
		mu.Unlock()
		<-mayAnswer
		response.WriteHeader(http.StatusAccepted)
	}))
	w.t.Cleanup(func() {
		answer()
		server.Close()
	})
	return server.URL, func() []notification {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(all)
	}, answer
}

func TestHelmControllersDeploymentRunsTheOperator(t *testing.T) {
	w := private(t)
	pod := w.helmControllerPod()
	receiver, received, answer := w.eventReceiver()
	// Only the addresses differ from what a user would run: each is moved to loopback.
	container := &pod.Spec.Containers[0]
	events := slices.IndexFunc(container.Args, func(arg string) bool { return strings.HasPrefix(arg, "--events-addr=") })
	container.Args[events] = "--events-addr=" + receiver
	container.Args = append(container.Args, "--apis=flux-v2", "--listen=:3030", "--metrics-addr=:8080", "--health-addr=:9440")
	loopback := map[int32]string{3030: must(rig.FreeAddress())}
	for _, port := range container.Ports {
		loopback[port.ContainerPort] = must(rig.FreeAddress())
	}
	w.NoError(w.cluster.StartPod(w.ctx, w.operator, pod, loopback))
	w.Equal("http://"+loopback[9440], w.operator.URL)
	w.operator.URL = "http://" + loopback[8080]
	_, err := w.operator.Request(http.MethodPost, "/api/v1/sync-git")
	w.ErrorContains(err, "404", "Flux's NetworkPolicy opens this port to every namespace")
	w.leads()
	w.Equal("35", w.kubectl("get", "leases", "-l", "helm.fluxcd.io/election", "-o", "jsonpath={.items[*].spec.leaseDurationSeconds}"))

	// The receiver hangs, and the releases go on.
	w.fluxApply("web", "")
	w.fluxReadyAt("web", "0.1.0")
	w.fluxPatch("web", "metadata: {annotations: {event.toolkit.fluxcd.io/env: live}}")
	w.fluxRequest("web")
	w.fluxPublish("web", "0.2.0")
	hr := w.fluxReadyAt("web", "0.2.0")
	answer()
	var upgraded notification
	w.until(func() error {
		all := received()
		at := slices.IndexFunc(all, func(n notification) bool { return n.Reason == "UpgradeSucceeded" })
		if at < 0 {
			return fmt.Errorf("the receiver has only %+v", all)
		}
		upgraded = all[at]
		return nil
	})
	w.Equal([]any{"info", hr.UID}, []any{upgraded.Severity, upgraded.InvolvedObject.UID})
	w.Subset(upgraded.Metadata, map[string]string{
		"event.toolkit.fluxcd.io/env": "live", "helm.toolkit.fluxcd.io/revision": "0.2.0", "helm.toolkit.fluxcd.io/token": hr.Status.History[0].ConfigDigest,
	})
	w.NotContains(fmt.Sprint(received()), "HelmChartCreated")
	becomes(w, "the Event's revision", "0.2.0", func() string {
		return w.kubectl("get", "events", "--field-selector=reason=UpgradeSucceeded", "-o", `jsonpath={.items[*].metadata.annotations.helm\.toolkit\.fluxcd\.io/revision}`)
	})

	scrape := func() string { return must(w.operator.Request(http.MethodGet, "/metrics")) }
	series := fmt.Sprintf(`gotk_reconcile_duration_seconds_count{kind="HelmRelease",name="web",namespace=%q}`, w.ns)
	w.Contains(scrape(), series)
	w.Regexp(`controller_runtime_reconcile_total\{controller="helmrelease",result="requeue_after"\} [1-9]`, scrape())
	w.metricBecomes(1, "release_condition_info", `condition="Ready"`, `release_name="web"`)
	w.Zero(w.metric("events_dropped_total"))
	w.fluxDelete("web")
	becomes(w, "the object has series", false, func() bool { return strings.Contains(scrape(), `name="web"`) })

	w.NoError(stopCleanly(w.operator))
	for line := range strings.Lines(w.operator.Log()) {
		w.True(json.Valid([]byte(line)), line)
	}
}
