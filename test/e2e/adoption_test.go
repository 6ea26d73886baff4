package e2e

import (
	"fmt"
	"testing"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

var randomTemplates = rig.Files{"templates/random.yaml": template("Secret", "{{ .Release.Name }}-{{ .Chart.Name }}-random",
	"stringData: {password: {{ randAlpha 16 }}, at: {{ now | unixEpoch | quote }}, revision: {{ .Release.Revision | quote }} }",
) + "---\n" + template("ConfigMap", "{{ .Release.Name }}-{{ randAlpha 8 | lower }}")}

func withSubchart(setting string) rig.Files {
	return randomTemplates.With(rig.Files{
		"Chart.yaml":            "{apiVersion: v2, name: db, version: 1.0.0}",
		"values.yaml":           "setting: " + setting,
		"templates/config.yaml": template("ConfigMap", "{{ .Release.Name }}-db", "data: {setting: {{ .Values.setting }} }"),
	}).Under("charts/db").With(rig.Files{
		"Chart.yaml": "{apiVersion: v2, name: hello, version: 0.1.0, dependencies: [{name: db, version: 1.0.0}]}",
	})
}

func TestReleaseMadeByHandIsAdoptedWithoutARevision(t *testing.T) {
	for name, files := range map[string]rig.Files{
		"plain": nil, "random": randomTemplates, "subchart": withSubchart("one").With(randomTemplates),
	} {
		t.Run(name, func(t *testing.T) {
			w := shared(t)
			commit := w.commit(files.With(rig.Files{"templates/test.yaml": hookPod("test", "testImage")}))
			w.helm("install", "web", w.chartDir(), "--set", "greeting=hand,replicas=2,testImage=failing")
			spec := w.field("Deployment", "web", "spec")

			w.apply("web", "test: {enable: true}, values: {greeting: hand, replicas: 2, testImage: failing}")
			w.released("web", commit)
			w.idlePasses("web")
			w.Equal("1:deployed", w.history("web"))
			w.Equal(spec, w.field("Deployment", "web", "spec"))
			w.Equal(w.ns+":helmrelease/web", w.get("ConfigMap", "web").GetAnnotations()[v1.AntecedentAnnotation])
			w.delete("web")
			w.False(w.exists("Deployment", "web"))
		})
	}
}

func TestReleaseThatDiffersIsUpgraded(t *testing.T) {
	subchartTemplate := rig.Files{"charts/db/templates/more.yaml": template("ConfigMap", "more")}
	for name, test := range map[string]struct {
		before, after rig.Files
		spec          string
	}{
		"values":             {spec: "values: {greeting: other}"},
		"default values":     {after: defaults("other")},
		"template":           {after: randomTemplates},
		"subchart's values":  {before: withSubchart("one"), after: withSubchart("two")},
		"subchart's objects": {before: withSubchart("one"), after: subchartTemplate},
		"post-renderer":      {spec: "postRenderers: [{kustomize: {images: [{name: registry.example.com/hello, newTag: x}]}}]"},
	} {
		t.Run(name, func(t *testing.T) {
			w := shared(t)
			w.commit(test.before)
			w.helm("install", "web", w.chartDir())
			w.commit(test.after)
			w.install("web", test.spec)
			w.Equal("1:superseded 2:deployed", w.history("web"))
		})
	}
}

func TestResetValues(t *testing.T) {
	w := shared(t)
	w.helm("install", "web", w.chartDir(), "--set", "greeting=hand")
	w.install("web", "resetValues: false")
	w.Equal("1:deployed", w.history("web"))
	w.edit("web", "values: {replicas: 2}")
	w.ready("web")
	w.Equal("hand", w.greeting("web"))
	w.EqualValues(2, w.field("Deployment", "web", "spec.replicas"))

	w.edit("web", "resetValues: null")
	w.ready("web")
	w.Equal("hello", w.greeting("web"))
}

func TestChangesByHandAreUndone(t *testing.T) {
	w := shared(t)
	w.install("web")
	w.edit("web", "values: {greeting: wanted}")
	w.ready("web")

	w.helm("upgrade", "web", w.chartDir(), "--set", "greeting=hand")
	w.historyBecomes("web", "1:superseded 2:superseded 3:superseded 4:deployed")
	w.Equal("wanted", w.greeting("web"))

	w.helm("rollback", "web", "1")
	becomes(w, "revisions", 6, func() int { return len(w.records("web")) })
	w.greets("web", "wanted")
	w.reports("web", "Succeeded", "revision 6")

	w.helm("uninstall", "web", "--keep-history")
	w.reports("web", "Succeeded", "revision 7")
	w.Equal("wanted", w.greeting("web"))

	w.helm("uninstall", "web")
	w.historyBecomes("web", "1:deployed")
	w.Equal("wanted", w.greeting("web"))
}

// fluxCRD is as strict about the status as Flux v1's CRD.
const fluxCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: helmreleases.helm.fluxcd.io}
spec:
  group: helm.fluxcd.io
  scope: Namespaced
  names: {kind: HelmRelease, plural: helmreleases, shortNames: [hr, hrs]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

// TestMigrationFromFluxV1 follows docs/migrating.md there and back.
func TestMigrationFromFluxV1(t *testing.T) {
	w := isolated(t)
	_, err := w.cluster.Kubectl(fluxCRD, "apply", "-f", "-")
	w.NoError(err)
	w.helm("install", "web", w.chartDir())
	w.kubectl("annotate", "deployment/web", "configmap/web", v1.AntecedentAnnotation+"="+w.ns+":helmrelease/zowner")
	for name, spec := range map[string]string{"another": "values: {greeting: stolen}", "zowner": "helmVersion: v3"} {
		w.apply(name, "releaseName: web", spec)
		w.patch("HelmRelease", name, fmt.Sprintf(`{status: {observedGeneration: 1, phase: Succeeded, releaseName: web,
			releaseStatus: deployed, revision: %q, conditions: [{type: Released, status: "True", reason: Succeeded,
			lastUpdateTime: "2021-01-01T00:00:00Z", lastTransitionTime: "2021-01-01T00:00:00Z"}]}}`, w.first), "status")
	}
	deployment := w.get("Deployment", "web")

	w.ErrorContains(w.operator.Start(w.ctx), "CRD is Flux v1's: run kubectl apply -f deploy/crds.yaml")
	w.NoError(w.cluster.InstallCRD(w.ctx))
	hr := w.start().released("zowner", w.first)
	w.Equal(2021, condition(hr, v1.ConditionReleased).LastTransitionTime.UTC().Year())
	w.Empty(w.reports("another", v1.ReasonReleaseClaimConflict, "zowner").Status.ReleaseName)
	w.delete("another")
	w.Equal("1:deployed", w.history("web"))
	w.Equal(deployment, w.get("Deployment", "web"))

	w.Zero(w.operator.Terminate())
	w.patch("HelmRelease", "zowner", "{metadata: {finalizers: [example.com/other, "+v1.Finalizer+"]}}")
	w.runDocumented("docs/migrating.md", "strip-finalizers")
	w.Equal([]string{"example.com/other"}, w.helmRelease("zowner").Finalizers)
	w.Empty(w.claims())
	w.helm("upgrade", "web", w.chartDir(), "--set", "greeting=free")
	w.Equal("free", w.greeting("web"))
}

func TestHelm2IsLeftAlone(t *testing.T) {
	w := shared(t)
	w.apply("old", "helmVersion: v2")
	w.Empty(w.reports("old", v1.ReasonHelmVersionUnsupported, "helm-2to3").Finalizers)
	w.Empty(w.claims())

	name := uniqueName()
	w.create(template("ConfigMap", name+".v1", "  labels: {OWNER: TILLER, STATUS: DEPLOYED, NAME: "+name+"}"))
	w.install("witness")
	w.apply(name)
	w.reports(name, v1.ReasonHelmVersionUnsupported, "Tiller, in namespace "+w.ns)
	w.Empty(w.history(name))
}
