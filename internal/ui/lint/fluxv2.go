package lint

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	yamlnodes "go.yaml.in/yaml/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
)

// durationPattern is what Flux takes as a duration.
const durationPattern = `^(\d+(\.\d+)?(ms|[smh]))+$`

// These have the limits that Flux's Go types do not show, by the path below spec. The
// entries of a list have the list's path.
var (
	fluxV2Enums = map[string][]any{
		"chart.spec.reconcileStrategy":    {"ChartVersion", "Revision"},
		"chart.spec.sourceRef.kind":       {"HelmRepository", "GitRepository", "Bucket"},
		"chart.spec.verify.provider":      {"cosign", "notation"},
		"chartRef.kind":                   {"OCIRepository", "HelmChart", "ExternalArtifact"},
		"driftDetection.mode":             {"enabled", "warn", "disabled"},
		"install.crds":                    {"Skip", "Create", "CreateReplace"},
		"install.strategy.name":           {"RemediateOnFailure", "RetryOnFailure"},
		"postRenderStrategy":              {"nohooks", "combined", "separate"},
		"rollback.serverSideApply":        {"enabled", "disabled", "auto"},
		"uninstall.deletionPropagation":   {"background", "foreground", "orphan"},
		"upgrade.chartNameChangeStrategy": {"InPlaceUpdate", "Reinstall"},
		"upgrade.crds":                    {"Skip", "Create", "CreateReplace"},
		"upgrade.remediation.strategy":    {"rollback", "uninstall"},
		"upgrade.serverSideApply":         {"enabled", "disabled", "auto"},
		"upgrade.strategy.name":           {"RemediateOnFailure", "RetryOnFailure"},
		"valuesFrom.kind":                 {"Secret", "ConfigMap"},
		"waitStrategy.name":               {"poller", "legacy"},
	}
	fluxV2Lengths = map[string]int64{
		"releaseName": 53, "targetNamespace": 63, "storageNamespace": 63, "serviceAccountName": 253,
		"chart.spec.chart": 2048, "chart.spec.sourceRef.name": 253, "chart.spec.sourceRef.namespace": 63,
		"chartRef.name": 253, "chartRef.namespace": 63, "valuesFrom.name": 253, "test.filters.name": 253,
		"valuesFrom.valuesKey": 253, "valuesFrom.targetPath": 250,
	}
	fluxV2Patterns = map[string]string{"valuesFrom.valuesKey": `^[\w.-]+$`, "valuesFrom.targetPath": `^([\w./\\-]|\[\d{1,5}\])+$`}
	// fluxV2Required has the exceptions to the rule that a field without omitempty is required.
	fluxV2Required = map[string]bool{"chart.spec.sourceRef.kind": true, "chart.spec.verify.provider": false}
)

// fluxV2Dialect takes its schema from Flux's Go types, since the operator has no copy of Flux's CRD.
var fluxV2Dialect = sync.OnceValue(func() *dialect {
	root := new(schemaNode).Typed("object", "").WithRequired("metadata", "spec").WithProperties(map[string]schemaNode{
		"apiVersion": {}, "kind": {}, "metadata": metadataSchema(), "spec": *schemaOf(reflect.TypeFor[helmv2.HelmReleaseSpec](), ""), "status": {},
	})
	return &dialect{schema: root, other: "Flux v1's", otherFields: fluxV1Fields, checkValuesSource: (*checker).checkFluxV2ValuesSource}
})

// fluxV1Fields are what people bring from Flux v1's HelmRelease.
var fluxV1Fields = map[string]string{
	"spec.chart.git":         "name a GitRepository in spec.chart.spec.sourceRef",
	"spec.chart.repository":  "name a HelmRepository in spec.chart.spec.sourceRef",
	"spec.wait":              "remove it, since Flux 2 waits unless disableWait is set",
	"spec.helmVersion":       "remove it",
	"spec.forceUpgrade":      "use spec.upgrade.force",
	"spec.rollback.enable":   "use spec.upgrade.remediation",
	"spec.approval":          "use the annotation " + fluxv2.ApprovalAnnotation,
	"spec.windows":           "use the annotation " + fluxv2.WindowsAnnotation,
	"spec.health":            "use the annotation " + fluxv2.HealthAnnotation,
	"spec.recreateImmutable": "use the annotation " + fluxv2.RecreateImmutableAnnotation,
	"spec.rollbackTo":        "use the annotation " + fluxv2.RollbackToAnnotation,
}

func schemaOf(t reflect.Type, path string) *schemaNode {
	switch {
	case t == reflect.TypeFor[metav1.Duration]():
		return spec.StringProperty().WithPattern(durationPattern)
	case t == reflect.TypeFor[apiextensionsv1.JSON]():
		return new(schemaNode).Typed("object", "")
	case fluxV2Lengths[path] > 0 && t.Kind() == reflect.String:
		return spec.StringProperty().WithMinLength(1).WithMaxLength(fluxV2Lengths[path]).WithPattern(fluxV2Patterns[path])
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), path)
	case reflect.Slice:
		return spec.ArrayProperty(schemaOf(t.Elem(), path))
	case reflect.Map:
		return spec.MapProperty(schemaOf(t.Elem(), path))
	case reflect.Struct:
		return addFields(new(schemaNode).Typed("object", ""), t, path)
	case reflect.Bool:
		return spec.BoolProperty()
	case reflect.String:
		return spec.StringProperty().WithEnum(fluxV2Enums[path]...)
	}
	return new(schemaNode).Typed("integer", "")
}

func addFields(to *schemaNode, t reflect.Type, path string) *schemaNode {
	for each := range t.Fields() {
		name, options, _ := strings.Cut(each.Tag.Get("json"), ",")
		if name == "" {
			addFields(to, each.Type, path)
			continue
		}
		below := strings.TrimPrefix(path+"."+name, ".")
		to.SetProperty(name, *schemaOf(each.Type, below))
		if required, listed := fluxV2Required[below]; required || (!listed && options == "") {
			to.AddRequired(name)
		}
	}
	return to
}

// checkFluxV2ValuesSource reports whether an entry of valuesFrom is worth a closer look.
func (c *checker) checkFluxV2ValuesSource(node *yamlnodes.Node, path string) bool {
	for key, kind := range map[string]string{"configMapKeyRef": "ConfigMap", "secretKeyRef": "Secret"} {
		if reference := nodeAt(node, key); reference != nil {
			c.report(node, "%s has Flux v1's form: write {kind: %s, name: %s, valuesKey: %s}", path, kind, textAt(reference, "name"), cmp.Or(textAt(reference, "key"), "values.yaml"))
			c.unusable = true
			return false
		}
	}
	return true
}

// addFluxV2 takes a document of Flux 2's group.
func (s *Set) addFluxV2(c *checker, d document) {
	root := d.root
	apiVersion, kind := textAt(root, "apiVersion"), textAt(root, "kind")
	switch version := strings.TrimPrefix(apiVersion, helmv2.GroupVersion.Group+"/"); {
	case kind == helmv2.HelmReleaseKind && slices.Contains([]string{"v2beta1", "v2beta2"}, version):
		// A cluster that still has this version also serves the object as v2, so the operator would act on it.
		c.warn(root, "%s is an older version, and is not read: write %s, and lint it again for the fields that have gone", apiVersion, helmv2.GroupVersion)
		s.addIncomplete(model.FluxV2, d, isOldVersion)
		return
	case kind != helmv2.HelmReleaseKind || version != helmv2.GroupVersion.Version:
		c.report(root, "apiVersion %q and kind %q: write %s and HelmRelease", apiVersion, kind, helmv2.GroupVersion)
		return
	}
	c.dialect, c.patch = fluxV2Dialect(), s.isPatch(d)
	if !c.patch && !d.isBuilt && looksLikePatch(root) {
		c.patch = true
		c.warn(root, "this HelmRelease has no spec.interval and no chart source, so it is taken for a kustomize patch")
	}
	if s.checkIfIncomplete(c, model.FluxV2, d) {
		return
	}
	hr := &fluxv2.HelmRelease{}
	if !c.decode(root, &hr.HelmRelease, &hr.ObjectMeta) || !c.checkCombinations(root, &hr.Spec) {
		return
	}
	m := Manifest{file: c.file, node: root, namespaceInDoubt: hr.Namespace == ""}
	hr.Namespace = cmp.Or(hr.Namespace, s.input.Namespace)
	m.HelmRelease = view.FromFluxV2(hr)
	for _, problem := range fluxv2.Check(hr, view.LenientSettings) {
		m.problems = append(m.problems, m.finding(problem.Err.Error(), placeOf(problem)...))
	}
	s.addManifest(m, d)
}

func placeOf(problem fluxv2.Problem) []string {
	if problem.Annotation != "" {
		return []string{"metadata", "annotations", problem.Annotation}
	}
	return []string{"spec", problem.Field}
}

// checkCombinations reports the fields that Flux's CRD does not allow together. It returns true if there are none.
func (c *checker) checkCombinations(root *yamlnodes.Node, of *helmv2.HelmReleaseSpec) bool {
	before := len(c.findings)
	refuse := func(message string, path ...string) {
		c.findings = append(c.findings, Finding{File: c.file, Line: lineOf(root, append([]string{"spec"}, path...)...), Message: message})
	}
	if (of.Chart == nil) == (of.ChartRef == nil) {
		refuse("spec needs exactly one of chart and chartRef", "chartRef")
	}
	if config := of.KubeConfig; config != nil && (config.SecretRef == nil) == (config.ConfigMapRef == nil) {
		refuse("spec.kubeConfig needs exactly one of secretRef and configMapRef", "kubeConfig")
	}
	for _, action := range []string{"install", "upgrade"} {
		strategy := nodeAt(nodeAt(nodeAt(root, "spec"), action), "strategy")
		if nodeAt(strategy, "retryInterval") != nil && textAt(strategy, "name") == "RemediateOnFailure" {
			refuse(fmt.Sprintf("spec.%s.strategy.retryInterval is only for RetryOnFailure", action), action, "strategy", "retryInterval")
		}
	}
	return len(c.findings) == before
}
