package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/view"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// This file fills the cluster of `make dev` with a HelmRelease in every state.

// fleetChart is the sample chart with a Secret, and a claim that a value turns on.
func fleetChart() rig.Files {
	return rig.SampleChart().With(rig.Files{
		"templates/secret.yaml": `{{- with .Values.password }}
apiVersion: v1
kind: Secret
metadata: {name: {{ $.Release.Name }}}
stringData: {password: {{ quote . }}}
{{- end }}
`,
		"templates/claim.yaml": `{{- if .Values.persistence }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Release.Name }}-data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 8Gi}}}
{{- end }}
`,
	})
}

// member is one HelmRelease of the fleet. It is created with spec, and then gets each patch once it is ready again.
type member struct {
	namespace, name, labels, spec string
	patches                       []string
	// reason is the one that its condition Ready ends with.
	reason string
}

const missingImage = `values: {image: "` + badImage + `"}`

var members = []member{
	{"platform", "ingress", "team: platform", "values: {replicas: 2}", []string{"values: {replicas: 3}"}, "Succeeded"},
	{"platform", "certificates", "team: platform", "", []string{"suspend: true"}, "Suspended"},
	{"platform", "metrics", "team: platform", "driftDetection: {mode: warn}", nil, "Succeeded"},
	{"platform", "logs", "team: platform", "", []string{"windows: [{schedule: '0 3 1 1 *', duration: 1m}], values: {replicas: 2}"}, "OutsideWindow"},
	{"platform", "ingress-next", "team: platform", "releaseName: ingress", nil, "ReleaseClaimConflict"},
	{"platform", "registry", "team: platform", "wait: true, timeout: 36000, " + missingImage, nil, "Installing"},
	{"shop", "database", "team: shop", "values: {persistence: true, password: not-a-real-password}", []string{"approval: Manual, values: {persistence: false, replicas: 2}"}, "AwaitingApproval"},
	{"shop", "checkout", "team: shop", "", []string{`approval: Manual, values: {image: "` + mendedImage + `"}`}, "AwaitingApproval"},
	{"shop", "cart", "team: shop", "", []string{"values: {greeting: a bad change}", "rollbackTo: 1"}, "ManualRollback"},
	{"shop", "search", "team: shop", "health: {enable: true}, values: {password: not-a-real-password}", []string{"values: {replicas: 2}", "wait: true, timeout: 2, " + missingImage}, "DeployFailed"},
	{"shop", "wishlist", "team: shop", "chart: {ref: mian}", nil, "ChartFetchFailed"},
	{"web", "canary-east", "app: web, stage: canary", "", nil, "Succeeded"},
	{"web", "canary-west", "app: web, stage: canary", "", nil, "Succeeded"},
	{"web", "staging", "app: web, stage: staging", "dependsOn: [{selector: {matchLabels: {stage: canary}}, soak: 2h}]", nil, "Soaking"},
	{"web", "production", "app: web, stage: production", "dependsOn: [{selector: {matchLabels: {stage: staging}}, soak: 4h}]", nil, "DependencyNotReady"},
}

func (s *stage) fillFleet() error {
	fmt.Println("Filling the cluster with HelmReleases in every state...")
	if _, err := s.repo.Commit(fleetChart().Under("charts/app")); err != nil {
		return err
	}
	for _, namespace := range []string{"platform", "shop", "web", "wiki"} {
		if _, err := s.cluster.Kubectl("", "create", "namespace", namespace); err != nil {
			return err
		}
	}
	for _, each := range members {
		if err := s.add(each); err != nil {
			return fmt.Errorf("HelmRelease %s/%s: %w", each.namespace, each.name, err)
		}
	}
	_, driftErr := s.cluster.Kubectl("", "patch", "--namespace=platform", "configmap/metrics", "-p", `{"data":{"greeting":"edited by hand"}}`)
	_, fluxErr := s.cluster.Kubectl(fluxManifest(s.repo.URL), "apply", "--namespace=wiki", "-f", "-")
	return errors.Join(driftErr, fluxErr)
}

func (s *stage) add(m member) error {
	base := fmt.Sprintf("{metadata: {name: %s, labels: {%s}}, spec: {releaseName: %[1]s, chart: {git: %[3]q, path: charts/app}}}", m.name, m.labels, s.repo.URL)
	object, err := jsonpatch.MergePatch(asJSON(base), asJSON("{spec: {"+m.spec+"}}"))
	var hr v1.HelmRelease
	if err := cmp.Or(err, json.Unmarshal(object, &hr)); err != nil {
		return err
	}
	client := s.cluster.HelmReleases(m.namespace)
	if _, err := client.Create(s.ctx, &hr, metav1.CreateOptions{}); err != nil {
		return err
	}
	for _, fields := range m.patches {
		if err := s.awaitReason(m, "Succeeded"); err != nil {
			return err
		}
		if _, err := client.Patch(s.ctx, m.name, types.MergePatchType, asJSON("{spec: {"+fields+"}}"), metav1.PatchOptions{FieldValidation: "Strict"}); err != nil {
			return err
		}
	}
	return s.awaitReason(m, m.reason)
}

// asJSON takes the YAML of this file. What is wrong with that shows when the result is used.
func asJSON(text string) []byte {
	converted, _ := yaml.YAMLToJSON([]byte(text))
	return converted
}

func (s *stage) awaitReason(m member, reason string) error {
	return rig.Until(s.ctx, func() error {
		object, err := s.cluster.HelmReleases(m.namespace).Get(s.ctx, m.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if state := view.FromFluxV1(object).State; state.Reason != reason {
			return fmt.Errorf("it is %s (%s), and should be %s", state.Reason, state.Message, reason)
		}
		return nil
	})
}
