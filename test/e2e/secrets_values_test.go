package e2e

import (
	"fmt"

	"github.com/helmoperator/helm-operator/test/rig"
)

// valueMishaps has charts put secret values where an error will quote them.
func (w *world) valueMishaps(secrets planted) []mishap {
	valuesFile := func(purpose string) rig.Files {
		return rig.Files{"values.yaml": fmt.Sprintf("{word: %s, phrase: %q, pin: 918273645546}", secrets.word(purpose), secrets.phrase(purpose))}
	}
	token := rig.Files{"token": secrets.phrase("a targetPath value") + "\n"}
	for _, name := range []string{"values", "rollback", "diff"} {
		w.put("Secret", name, valuesFile("a value from Secret "+name).With(token))
	}
	w.put("Secret", "broken", rig.Files{
		"alias": "a: *" + secrets.word("a broken file"), "scalar": secrets.word("a broken file"), "tag": "a: !!int " + secrets.word("a broken file"),
		"binary": secrets.word("a broken file") + "\xff",
	})
	inline := fmt.Sprintf("{db: {password: %q}, env: [{name: API_TOKEN, value: %s}]}", secrets.phrase("an inline password"), secrets.word("an inline variable"))
	from := func(secret string) string {
		return fmt.Sprintf("values: %s, valuesFrom: [{secretKeyRef: {name: %s}}, {secretKeyRef: {name: %[2]s, key: token}, targetPath: target}]", inline, secret)
	}
	rotate := func(name string) {
		w.put("Secret", name, rig.Files{"values.yaml": fmt.Sprintf("{rotated: true, word: %s, phrase: %q}", secrets.word("a rotated value"), secrets.phrase("a rotated value"))})
	}
	remove := func(name string) { w.remove("HelmRelease", name) }

	const (
		all      = `(print .Values.phrase " " .Values.target " " .Values.db.password " " (first .Values.env).value)`
		own      = "{{ .Release.Name }}"
		badLabel = "  labels: {bad: {{ " + all + " | quote }} }"
	)
	// It stands for one that the chart generates, which is in no values.
	generated := secrets.word("a rendered Secret")
	rendered := template("Secret", own+"-rendered", "stringData: {generated: "+generated+"}", "data: {login: {{ print \"user:\" .Values.phrase | b64enc }} }") + "---\n"
	// The stand-in for the kubelet puts a container's name in its log.
	failingPod := func(hook string) string {
		return template("Pod", own, "  annotations: {helm.sh/hook: "+hook+"}",
			"spec: {restartPolicy: Never, containers: [{name: {{ .Values.word }}, image: failing}]}") + "---\n"
	}
	deployment := func(name, container string) string {
		return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s }, spec: {selector: {matchLabels: {app: %s }},"+
			" template: {metadata: {labels: {app: %[2]s }}, spec: {containers: [{name: main, %s}]}}}}", name, own, container)
	}
	deployFails := func(name, template string, says ...string) mishap {
		return mishap{name: name, template: template, spec: from("values"), reason: "DeployFailed", says: says}
	}
	with := func(m mishap, spec string) mishap {
		m.spec += ", " + spec
		return m
	}
	unreadable := func(key, more, says string) mishap {
		return mishap{name: "parse-" + key, spec: "valuesFrom: [{secretKeyRef: {name: broken, key: " + key + "}" + more + "}]", reason: "Failed", says: []string{says}}
	}

	return []mishap{
		unreadable("alias", "", "is an alias"),
		unreadable("scalar", "", "expected a map"),
		unreadable("tag", "", "this value cannot be read"),
		unreadable("binary", ", targetPath: a", "not UTF-8 text"),

		deployFails("fail", "{{ fail "+all+" }}", "execution error", "***"),
		deployFails("required", "{{ required "+all+" .Values.absent }}", "execution error", "***"),
		deployFails("as-json", "{{ toJson .Values | fail }}", `"phrase":"***`),
		deployFails("as-yaml", "{{ toYaml .Values | fail }}", "phrase: ", "***"),
		deployFails("as-base64", `{{ fail (print (b64enc `+all+`) " " (print "x" .Values.word | b64enc) " " (print "xy" .Values.word | b64enc)) }}`, "execution error", "***"),
		deployFails("as-query", "{{ urlquery "+all+" | fail }}", "execution error", "***"),
		deployFails("as-number", `{{ print "pin " .Values.pin "!" | fail }}`, "pin ***!"),
		deployFails("function", `{{ mustToDate "2006" `+all+" }}", "error calling mustToDate", "***"),
		deployFails("not-yaml", "a: *{{ .Values.word }}", "unknown anchor '***'"),
		{
			name: "schema", files: rig.Files{"values.schema.json": `{"additionalProperties": {"pattern": "^$", "additionalProperties": {"pattern": "^$"}}}`},
			spec: from("values"), reason: "DeployFailed", says: []string{"values.schema.json of hello", "does not match pattern", "***"},
		},

		deployFails("unknown-kind", template("{{ .Values.word }}", own), "has no kind ***"),
		// The Event about the unknown field has to be masked as well as the refusal after it.
		deployFails("unknown-field", template("ConfigMap", own, "{{ .Values.word }}: 1")+"---\n"+template("ServiceAccount", own, badLabel), "Invalid value", "***"),
		deployFails("wrong-type", deployment(own, "image: fine, ports: [{containerPort: {{ quote .Values.phrase }} }]"), "containerPort"),
		deployFails("refused", template("ConfigMap", own, badLabel), "Invalid value", "***"),
		deployFails("refused-secret", rendered+template("ConfigMap", own, "  labels: {bad: '!"+generated+"'}"), "Invalid value", "***"),

		with(deployFails("post-renderer", rendered+deployment(own, "image: ["+generated+", {{ quote .Values.phrase }}]"), "spec.postRenderers[0]", "node contents", "***"),
			"postRenderers: [{kustomize: {images: [{name: a, newTag: b}]}}]"),

		deployFails("hook", failingPod("pre-install"), "last words of ***"),
		with(deployFails("wait", deployment("{{ .Values.word }}", "image: missing"), "not ready after 1s", "***"), "wait: true, timeout: 1"),
		{name: "test", template: failingPod("test"), spec: from("values") + ", test: {enable: true}", reason: "TestFailed", says: []string{"last words of ***"}},
		{
			name: "rollback", template: failingPod("pre-rollback") + template("ConfigMap", own, "{{ if .Values.rotated }}"+badLabel+"{{ end }}"),
			spec: from("rollback") + ", rollback: {enable: true}", then: rotate, reason: "RollbackFailed", says: []string{"the rollback failed too", "last words of ***"},
		},
		{name: "uninstall", template: failingPod("pre-delete"), spec: from("values"), then: remove, reason: "UninstallFailed", says: []string{"last words of ***"}},
		{name: "post-delete", template: failingPod("post-delete"), spec: from("values"), then: remove, says: []string{"was uninstalled, but", "last words of ***"}},

		{
			name: "diff", template: rendered + template("ConfigMap", own, "data: {all: {{ quote "+all+" }}, phrase: {{ quote .Values.phrase }}, copy: "+generated+", rotated: '{{ .Values.rotated }}'}"),
			spec: from("diff"), then: rotate, says: []string{"/diff", "manifest changes", "+  rotated:", "***"},
		},
		{
			name: "warning", template: deployment(own, "image: fine, env: [{name: {{ .Values.word }} }, {name: {{ .Values.word }} }]"),
			spec: from("values"), says: []string{"hides previous definition", "***"},
		},
		{name: "unknown-hook", template: failingPod("{{ .Values.word }} "), spec: from("values"), says: []string{"skipping unknown hook"}},
		{name: "not-a-table", spec: from("values") + ", resetValues: false", says: []string{"component=helm", "phrase", "non-table value"}, then: func(name string) {
			w.edit(name, "values: {phrase: {a: b}}")
		}},
	}
}
