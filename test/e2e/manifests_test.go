package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
	"github.com/helmoperator/helm-operator/test/rig"
)

func TestUpgradeKeepsWhatOthersFilledIn(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Widget")
	w.create(crd)
	w.commit(rig.Files{
		"templates/dns.yaml":    template("Service", "dns", "spec: {ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP, targetPort: {{ .Values.replicas }} }]}"),
		"templates/widget.yaml": "{apiVersion: " + w.ns + ".example.com/v1, kind: Widget, metadata: {name: one}, spec: {ca: '', size: {{ .Values.replicas }} }}",
		"templates/login.yaml":  template("Secret", "login", "stringData: {user: a {{ if eq (int .Values.replicas) 1 }}, token: revoked{{ end }} }"),
	})
	w.install("web")
	w.patch("Widget", "one", "{spec: {ca: filled}}")
	w.patch("Secret", "login", "{stringData: {theirs: x}}")
	w.NoError(errorOf(w.api("Service").Patch(w.ctx, "dns", types.JSONPatchType, w.json("[{op: add, path: /spec/ports/-, value: {name: extra, port: 9153}}]"), metav1.PatchOptions{})))
	w.edit("web", "values: {replicas: 2}")
	w.ready("web")
	w.Equal("map[ca:filled size:2]", fmt.Sprint(w.field("Widget", "one", "spec")))
	w.Equal("map[theirs:eA== user:YQ==]", fmt.Sprint(w.field("Secret", "login", "data")))
	w.Equal("[map[name:tcp port:53 protocol:TCP targetPort:53] map[name:udp port:53 protocol:UDP targetPort:2] map[name:extra port:9153 protocol:TCP targetPort:9153]]",
		fmt.Sprint(w.field("Service", "dns", "spec.ports")))
}

func TestForceLeavesWhatCannotBeReplaced(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{
		"templates/claim.yaml":  dataClaim,
		"templates/job.yaml":    "{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: fine}]}}}}",
		"templates/volume.yaml": template("PersistentVolume", w.ns, "spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}"),
	})
	w.install("web", "forceUpgrade: true")
	w.patch("PersistentVolumeClaim", "data", "{spec: {volumeName: "+w.ns+"}}")
	w.patch("PersistentVolume", w.ns, "{spec: {claimRef: {name: data, namespace: "+w.ns+"}}}")
	job := w.alive("Job", "once")
	w.edit("web", "values: {greeting: forced}")
	w.ready("web")
	w.Equal("1:superseded 2:deployed", w.history("web"))
	w.Equal(job, w.alive("Job", "once"))
	w.Equal("data", w.field("PersistentVolume", w.ns, "spec.claimRef.name"))
}

func TestTheServersVerdictOnAManifestCounts(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Bag")
	w.create(strings.Replace(crd, "x-kubernetes-preserve-unknown-fields: true",
		"properties: {things: {type: array, x-kubernetes-list-type: set, items: {type: object, x-kubernetes-map-type: atomic, properties: {a: {type: string}}}}}", 1))
	becomes(w, "its schema is published", true, func() bool {
		return errorOf(w.cluster.Core.Discovery().RESTClient().Get().AbsPath("/openapi/v3/apis/"+w.ns+".example.com/v1").DoRaw(w.ctx)) == nil
	})
	w.commit(rig.Files{
		"templates/bag.yaml":    "{apiVersion: " + w.ns + ".example.com/v1, kind: Bag, metadata: {name: one}, things: [{a: x}, {a: z}]}",
		"templates/future.yaml": template("ConfigMap", "future", "later: {size: {{ .Values.replicas }} }", "sooner: true"),
	})
	w.install("web")
	w.event("web", "Warning", release.EventUnknownField, fmt.Sprintf("ConfigMap %s/future: later; ConfigMap %[1]s/future: sooner", w.ns))

	w.commit(rig.Files{"templates/odd.yaml": template("ConfigMap", "odd", "  annotations: {port: 8080, team: shop}")})
	w.edit("web", "disableOpenAPIValidation: true")
	w.reports("web", "DeployFailed", ".metadata.annotations.port: expected string")
	w.Equal("1:deployed", w.history("web"))
}

func TestCRDWithAPlaceholderCAHoldsNothingUp(t *testing.T) {
	w := shared(t)
	conversion := "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {caBundle: Cg==, service: {name: absent, namespace: " + w.ns + "}}}}\n"
	_, templated := w.crd("Early")
	_, shipped := w.crd("Earlier")
	w.commit(rig.Files{"templates/crd.yaml": templated + conversion, "crds/crd.yaml": shipped + conversion})
	w.install("web")
	w.Equal(1, w.actions("web", "install"))
	w.NotContains(w.kubectl("get", "events"), release.EventCRDNotServed)
}

func TestCreatedNamespaceThatTheChartShips(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/space.yaml": "{{ if not .Values.without }}" + template("Namespace", "{{ .Release.Namespace }}", "  labels: {team: shop}") + "{{ end }}"})
	target := uniqueName()
	w.install("web", "createNamespace: true, targetNamespace: "+target)
	w.Equal("shop", w.get("Namespace", target).GetLabels()["team"])
	w.edit("web", "values: {without: true}")
	w.ready("web")
	w.NotNil(w.alive("Namespace", target), "it holds the release itself")
}

func TestCreateReplaceSaysHowToHandOverTheCRDsOfAnAdoptedRelease(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Heirloom")
	w.commit(rig.Files{"crds/crd.yaml": crd})
	w.helm("install", "web", w.chartDir())
	w.install("web", "crds: CreateReplace")
	command := fmt.Sprintf("annotate crd %s helm.fluxcd.io/crd-owner=%s/web", name, w.ns)
	w.event("web", "Warning", release.EventCRDDiffers, "kubectl "+command)
	w.kubectl(strings.Fields(command)...)
	w.released("web", w.push(rig.Files{"crds/crd.yaml": strings.Replace(crd, "plural:", "shortNames: [hl], plural:", 1)}))
	w.Equal([]any{"hl"}, w.field("CustomResourceDefinition", name, "spec.names.shortNames"))
}

func TestPlanReusesTheValuesThatTheUpgradeWould(t *testing.T) {
	w := shared(t)
	w.install("web", "resetValues: false, values: {greeting: good}")
	w.edit("web", refusedByServer)
	w.reports("web", "DeployFailed")
	w.edit("web", "suspend: true")
	w.reports("web", v1.ReasonSuspended)
	forecast := w.forecast(1, w.manifest("web", "resetValues: false, values: {greeting: next}"))
	w.Empty(forecast.Refusals, "the failed revision's replicas are not reused")
}
