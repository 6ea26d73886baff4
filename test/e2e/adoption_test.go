package e2e

import (
	"fmt"
	"strings"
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

// subchartWith is withSubchart with one more template in the subchart.
func subchartWith(text string) rig.Files {
	return withSubchart("one").With(rig.Files{"charts/db/templates/more.yaml": text})
}

// subchartShowing has a ConfigMap that prints the result of a template.
func subchartShowing(text string) rig.Files {
	return subchartWith(template("ConfigMap", "shown", "data:", "  text: |", "    is "+text))
}

// keptPassword generates a password once, and then finds it with lookup. The
// checksum renders the Secret a second time, so at first it covers another password.
func keptPassword(host string) rig.Files {
	return subchartWith(template("ConfigMap", "pod",
		`data: {checksum: {{ print (include (print .Template.BasePath "/login.yaml") .) .Values.sealed | sha256sum | quote }} }`,
	)).With(rig.Files{"charts/db/templates/login.yaml": `{{ $kept := dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace "login") }}
{{ $password := $kept | b64dec | default (randAlpha 16) }}
` + template("Secret", "login", `data: {password: {{ b64enc $password }}, url: {{ print "db://app:" $password "@`+host+`" | b64enc }} }`)})
}

// A chart with subcharts is compared by rendering it, and each of these renders
// differently now than it did for Helm.
func TestReleaseThatWouldRenderDifferentlyNowIsAdopted(t *testing.T) {
	type test struct {
		files rig.Files
		// ownCRD adds a template with the CRD of the kind GROUP/v1/Widget.
		ownCRD bool
		// set is given to Helm with --set, and values to the HelmRelease.
		set, values string
		// then is what happens between Helm's install and the adoption.
		then func(w *world)
	}
	upgrade := func(w *world) { w.helm("upgrade", "web", w.chartDir()) }
	const hasKind = `{{ .Capabilities.APIVersions.Has "GROUP/v1" }} {{ .Capabilities.APIVersions.Has "GROUP/v1/Widget" }}`
	action := subchartWith(template("ConfigMap", "shown",
		`data: {install: "{{ .Release.IsInstall }}", upgrade: "{{ .Release.IsUpgrade }}", revision: "{{ .Release.Revision }}"}`))
	for name, test := range map[string]test{
		"checksum of a kept password": {files: keptPassword("db")},
		"lookup of a later object": {
			files: subchartShowing(`{{ len (lookup "v1" "ServiceAccount" .Release.Namespace "").items }}`),
			then:  func(w *world) { w.create(template("ServiceAccount", "later")) },
		},
		"refusal to install twice": {files: subchartShowing(`{{ if lookup "v1" "ConfigMap" .Release.Namespace "shown" }}{{ fail "exists" }}{{ end }}`)},
		"own CRD":                  {files: subchartShowing(hasKind), ownCRD: true},
		"later CRD": {files: subchartShowing(hasKind), then: func(w *world) {
			name, manifest := w.crd("Widget")
			w.create(manifest)
			w.kubectl("wait", "--for=condition=Established", "crd/"+name)
		}},
		"Helm's version":    {files: subchartShowing("{{ .Capabilities.HelmVersion | toJson }}")},
		"number from --set": {files: subchartShowing("{{ .Values.size }}"), set: "db.size=1000000", values: "db: {size: 1000000}"},
		"order of keys":     {files: subchartShowing(`{{ keys (dict "a" 1 "b" 1 "c" 1 "d" 1 "e" 1 "f" 1 "g" 1 "h" 1) }}`)},
		"upgrade":           {files: action, then: upgrade},
		"rollback to the install": {files: action, then: func(w *world) {
			upgrade(w)
			w.helm("rollback", "web", "1")
		}},
		"install after an uninstall": {files: action, then: func(w *world) {
			w.helm("uninstall", "web", "--keep-history")
			w.helm("install", "web", w.chartDir(), "--replace")
		}},
		"reused values": {set: "greeting=hand", values: "greeting: hand", then: func(w *world) {
			w.helm("upgrade", "web", w.chartDir(), "--reuse-values")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := shared(t)
			files := rig.Files{}
			for path, text := range test.files {
				files[path] = strings.ReplaceAll(text, "GROUP", w.ns+".example.com")
			}
			if test.ownCRD {
				_, files["templates/crd.yaml"] = w.crd("Widget")
			}
			w.commit(files)
			w.helm("install", "web", w.chartDir(), "--set="+test.set)
			if test.then != nil {
				test.then(w)
			}
			history := w.history("web")
			w.install("web", "values: {"+test.values+"}")
			w.Equal(history, w.history("web"))
		})
	}
}

// Helm renders after it has applied crds/, so their kinds are no later addition.
func TestNewObjectForAShippedCRDIsReleased(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Widget")
	w.commit(withSubchart("one").With(rig.Files{"crds/widget.yaml": crd}))
	w.helm("install", "web", w.chartDir())
	w.commit(subchartWith(`{{ if .Capabilities.APIVersions.Has "` + w.ns + `.example.com/v1/Widget" }}` + "\n" + template("ConfigMap", "more") + "{{ end }}"))
	w.install("web")
	w.True(w.exists("ConfigMap", "more"))
}

func TestReleaseThatDiffersIsUpgraded(t *testing.T) {
	subchartTemplate := rig.Files{"charts/db/templates/more.yaml": template("ConfigMap", "more")}
	for name, test := range map[string]struct {
		before, after rig.Files
		spec          string
	}{
		"values":                                 {spec: "values: {greeting: other}"},
		"default values":                         {after: defaults("other")},
		"template":                               {after: randomTemplates},
		"subchart's values":                      {before: withSubchart("one"), after: withSubchart("two")},
		"subchart's objects":                     {before: withSubchart("one"), after: subchartTemplate},
		"subchart's text beside a kept password": {before: keptPassword("db"), after: keptPassword("other")},
		"subchart's value under a random checksum": {
			before: keptPassword("db").With(rig.Files{"charts/db/values.yaml": "{setting: one, sealed: one}"}),
			after:  rig.Files{"charts/db/values.yaml": "{setting: one, sealed: two}"},
		},
		"post-renderer": {spec: "postRenderers: [{kustomize: {images: [{name: registry.example.com/hello, newTag: x}]}}]"},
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
