package e2e

import (
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestLookupThatGetsNoAnswerFailsTheRender(t *testing.T) {
	// An unavailable APIService would slow the discovery of every test on a shared cluster.
	w := isolated(t)
	w.NoError(w.cluster.InstallCRD(w.ctx))
	w.start()
	w.commit(rig.Files{"templates/kept.yaml": template("ConfigMap", "kept", `data: {found: {{ lookup .Values.api "Widget" .Release.Namespace "x" | len | quote }}}`)})
	w.install("web", "values: {api: apps/v1}")
	w.Equal("0", w.field("ConfigMap", "kept", "data.found"), "an unknown kind of a served API has no objects")

	w.edit("web", "values: {api: absent.example.com/v1}")
	w.reports("web", "DeployFailed", "the cluster does not serve absent.example.com/v1")

	w.create(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.example.com},
		spec: {group: down.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: default, name: absent}}}`)
	w.edit("web", "values: {api: down.example.com/v1}")
	w.reports("web", "DeployFailed", "the API group down.example.com is unavailable")
	w.Equal("1:deployed", w.history("web"))
}
