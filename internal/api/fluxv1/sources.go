package fluxv1

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// defaultValuesKey is read where a reference to a ConfigMap or Secret names no key.
const defaultValuesKey = "values.yaml"

// chartSourceOf returns spec.chart. With an error, the source has no Name.
func chartSourceOf(hr *v1.HelmRelease) (model.ChartSource, error) {
	spec := &hr.Spec.Chart
	name, err := chartNameOf(spec)
	source := model.ChartSource{Name: name, SkipDigestCheck: spec.SkipDigestCheck, SkipDependencyUpdate: spec.SkipDepUpdate}
	if ref := spec.ChartPullSecret; ref != nil && ref.Name != "" {
		source.PullSecret = &model.SecretRef{Namespace: hr.Namespace, Name: ref.Name, Field: "spec.chart.chartPullSecret"}
	}
	if spec.Verify != nil {
		source.VerifySecret = &model.SecretRef{Namespace: hr.Namespace, Name: spec.Verify.SecretRef.Name, Field: "spec.chart.verify.secretRef"}
	}
	if spec.Git == "" {
		source.Packaged = &model.PackagedChart{Repository: spec.Repository, Name: spec.Name, Version: spec.Version}
		return source, err
	}
	source.Git = &model.GitChart{URL: spec.Git, Path: spec.Path, Ref: spec.Ref, Semver: spec.Semver}
	if ref := spec.SecretRef; ref != nil && ref.Name != "" {
		source.Git.Secret = &model.SecretRef{Namespace: cmp.Or(ref.Namespace, hr.Namespace), Name: ref.Name, Field: "spec.chart.secretRef"}
	}
	return source, err
}

func chartNameOf(spec *v1.ChartSource) (model.ChartName, error) {
	switch {
	case spec.Git != "" && spec.Repository != "":
		return model.ChartName{}, errors.New("spec.chart has both git and repository: keep one")
	case spec.Git != "":
		u, err := address.Git(spec.Git)
		if err != nil {
			return model.ChartName{}, fmt.Errorf("spec.chart.git: %w", err)
		}
		folder, err := address.Path(spec.Path)
		if err != nil {
			return model.ChartName{}, fmt.Errorf("spec.chart.path: %w", err)
		}
		return model.ChartName{Repository: address.Canonical(u), Chart: folder}, nil
	case spec.Repository != "" && spec.Name != "":
		u, err := address.Repository(spec.Repository)
		if err != nil {
			return model.ChartName{}, fmt.Errorf("spec.chart.repository: %w", err)
		}
		return model.ChartName{Repository: address.Canonical(u), Chart: spec.Name}, nil
	}
	return model.ChartName{}, errors.New("spec.chart needs git and path, or repository, name and version")
}

// valuesSourcesOf returns valueFileSecrets and then valuesFrom, which is the order of merging.
func valuesSourcesOf(hr *v1.HelmRelease) (sources []model.ValuesSource) {
	for _, secret := range hr.Spec.ValueFileSecrets {
		sources = append(sources, keySourceOf(model.ValuesFromSecret, &v1.KeySelector{Name: secret.Name}, hr.Namespace))
	}
	for _, entry := range hr.Spec.ValuesFrom {
		source := valuesSourceOf(entry, hr.Namespace)
		source.TargetPath = entry.TargetPath
		sources = append(sources, source)
	}
	return sources
}

// valuesSourceOf takes the first reference that an entry has, as Flux v1 did.
func valuesSourceOf(entry v1.ValuesFromSource, namespace string) model.ValuesSource {
	switch {
	case entry.ConfigMapKeyRef != nil:
		return keySourceOf(model.ValuesFromConfigMap, entry.ConfigMapKeyRef, namespace)
	case entry.SecretKeyRef != nil:
		return keySourceOf(model.ValuesFromSecret, entry.SecretKeyRef, namespace)
	case entry.ExternalSourceRef != nil:
		return model.ValuesSource{Kind: model.ValuesFromURL, Location: entry.ExternalSourceRef.URL, Optional: entry.ExternalSourceRef.Optional}
	case entry.ChartFileRef != nil:
		return model.ValuesSource{Kind: model.ValuesFromChartFile, Location: entry.ChartFileRef.Path, Optional: entry.ChartFileRef.Optional}
	}
	return model.ValuesSource{}
}

func keySourceOf(kind model.ValuesKind, ref *v1.KeySelector, namespace string) model.ValuesSource {
	return model.ValuesSource{
		Kind: kind, Namespace: cmp.Or(ref.Namespace, namespace), Name: ref.Name, Key: cmp.Or(ref.Key, defaultValuesKey), Optional: ref.Optional,
	}
}
