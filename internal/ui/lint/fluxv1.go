package lint

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	yamlnodes "go.yaml.in/yaml/v3"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

var fluxV1Dialect = sync.OnceValue(func() *dialect {
	return &dialect{schema: crdSchema(), other: "Flux 2's", otherFields: flux2Fields, checkValuesSource: (*checker).checkFluxV1ValuesSource}
})

// flux2Fields are what people bring from Flux 2's HelmRelease.
var flux2Fields = map[string]string{
	"spec.interval":         "remove it, since the operator's flags say how often it looks",
	"spec.install":          "createNamespace, crds and wait go directly under spec",
	"spec.upgrade":          "use spec.rollback and spec.forceUpgrade",
	"spec.chartRef":         "name the source in spec.chart",
	"spec.chart.spec":       "write git, ref and path, or repository, name and version, directly under spec.chart",
	"spec.storageNamespace": "remove it, since Helm's records are kept in the target namespace",
}

func (s *Set) addFluxV1(c *checker, d document) {
	c.dialect, c.patch = fluxV1Dialect(), s.isPatch(d)
	root, hr := d.root, &v1.HelmRelease{}
	if s.checkIfIncomplete(c, model.FluxV1, d) || !c.decode(root, hr, &hr.ObjectMeta) {
		return
	}
	hr.Namespace = cmp.Or(hr.Namespace, s.input.Namespace)
	m := Manifest{HelmRelease: view.FromFluxV1(hr), file: c.file, node: root}
	for _, problem := range fluxv1.Check(hr) {
		m.problems = append(m.problems, m.finding(problem.Err.Error(), "spec", problem.Field))
	}
	s.addManifest(m, d)
}

// checkFluxV1ValuesSource reports whether an entry of valuesFrom is worth a closer look.
func (c *checker) checkFluxV1ValuesSource(node *yamlnodes.Node, path string) bool {
	if reference := map[string]string{"ConfigMap": "configMapKeyRef", "Secret": "secretKeyRef"}[textAt(node, "kind")]; reference != "" {
		c.report(node, "%s has Flux 2's form: write %s: {name: %s, key: %s}", path, reference, textAt(node, "name"), cmp.Or(textAt(node, "valuesKey"), "values.yaml"))
		return false
	}
	references := slices.DeleteFunc(fieldsOf(node), func(each field) bool { return !strings.HasSuffix(each.key.Value, "Ref") || each.value.Tag == "!!null" })
	if len(references) != 1 {
		c.report(node, "%s needs exactly one of configMapKeyRef, secretKeyRef, externalSourceRef and chartFileRef", path)
	}
	return true
}
