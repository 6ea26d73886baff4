package fluxv2

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmoperator/helm-operator/internal/model"
)

// The kinds of Flux's sources.
const (
	kindHelmChart        = model.KindHelmChart
	kindOCIRepository    = "OCIRepository"
	kindExternalArtifact = "ExternalArtifact"
	kindGitRepository    = model.KindGitRepository
	kindHelmRepository   = model.KindHelmRepository
)

// These are the defaults and values of fields in the spec of a HelmChart.
const (
	anyVersion           = "*"
	strategyChartVersion = "ChartVersion"
	strategyRevision     = "Revision"
	defaultVerifier      = "cosign"
)

// chartSourceOf returns the object that spec.chart describes, or that spec.chartRef names.
// With an error, the source has no Name.
func chartSourceOf(hr *HelmRelease, settings Settings) (model.ChartSource, error) {
	var (
		object model.ChartObject
		name   model.ChartName
	)
	switch chart, ref := hr.Spec.Chart, hr.Spec.ChartRef; {
	case (chart == nil) == (ref == nil):
		return model.ChartSource{}, errors.New("the spec needs either chart or chartRef, and not both")
	case chart != nil:
		template := templateOf(chart, hr)
		object = model.ChartObject{Kind: kindHelmChart, Namespace: chart.GetNamespace(hr.Namespace), Name: hr.GetHelmChartName(), Template: template}
		name = model.ChartName{Repository: path.Join(strings.ToLower(template.SourceKind), object.Namespace, template.SourceName), Chart: path.Clean("./" + template.Chart)}
	default:
		object = model.ChartObject{Kind: ref.Kind, Namespace: cmp.Or(ref.Namespace, hr.Namespace), Name: ref.Name}
		name = model.ChartName{Repository: path.Join(strings.ToLower(ref.Kind), object.Namespace), Chart: ref.Name}
	}
	if err := checkChartObject(object, hr.Namespace, settings); err != nil {
		return model.ChartSource{Object: &object}, err
	}
	return model.ChartSource{Object: &object, Name: name}, nil
}

func templateOf(chart *helmv2.HelmChartTemplate, hr *HelmRelease) *model.ChartTemplate {
	spec := helmChartSpec{
		Chart: chart.Spec.Chart, Version: chart.Spec.Version, Interval: chart.GetInterval(hr.Spec.Interval),
		SourceRef:         localRef{Kind: chart.Spec.SourceRef.Kind, Name: chart.Spec.SourceRef.Name},
		ReconcileStrategy: chart.Spec.ReconcileStrategy, ValuesFiles: chart.Spec.ValuesFiles, IgnoreMissingValuesFiles: chart.Spec.IgnoreMissingValuesFiles,
		Verify: chart.Spec.Verify,
	}
	return new(spec.template())
}

// checkChartObject refuses what the operator's flags rule out, whatever the object says.
func checkChartObject(object model.ChartObject, ownNamespace string, settings Settings) error {
	switch {
	case object.Kind != kindHelmChart && object.Kind != kindOCIRepository && object.Kind != kindExternalArtifact:
		return fmt.Errorf("spec.chartRef.kind is %q: use OCIRepository, HelmChart or ExternalArtifact", object.Kind)
	case settings.NoCrossNamespaceRefs && object.Namespace != ownNamespace:
		return reasonError{model.ReasonAccessDenied, fmt.Errorf(
			"%s is in another namespace, and the operator runs with --no-cross-namespace-refs: use a source in namespace %s", object, ownNamespace)}
	case object.Kind == kindExternalArtifact && !settings.ExternalArtifact:
		return reasonError{model.ReasonAccessDenied, fmt.Errorf("%s cannot be used: start the operator with --feature-gates=ExternalArtifact=true", object)}
	case object.Template != nil && settings.DirectSources:
		return checkDirectTemplate("spec.chart", *object.Template)
	}
	return nil
}

// setValues takes spec.values and spec.valuesFrom.
func setValues(def *model.Def, hr *HelmRelease) {
	if hr.Spec.Values != nil {
		def.InlineValues = hr.Spec.Values.Raw
	}
	for _, ref := range hr.Spec.ValuesFrom {
		source := model.ValuesSource{
			Kind: model.ValuesFromConfigMap, Namespace: hr.Namespace, Name: ref.Name, Key: ref.GetValuesKey(),
			Optional: ref.Optional, IgnoreBinaryData: true, TargetPath: ref.TargetPath, Syntax: model.AsSet,
		}
		if ref.Kind == string(model.ValuesFromSecret) {
			source.Kind, def.HasSecretValues = model.ValuesFromSecret, true
		}
		if ref.Literal {
			source.Syntax = model.AsSetLiteral
		}
		def.ValuesFrom = append(def.ValuesFrom, source)
	}
}
