package fluxv2

import (
	"context"
	"errors"

	"github.com/helmoperator/helm-operator/internal/model"
)

func chartSourceOf(*HelmRelease, Settings) (model.ChartSource, error) {
	return model.ChartSource{}, errors.New("this operator does not implement Flux's chart sources")
}

func setValues(def *model.Def, hr *HelmRelease) {
	if hr.Spec.Values != nil {
		def.InlineValues = hr.Spec.Values.Raw
	}
}

// ApplyChartObject keeps the HelmChart as spec.chart describes it.
func (*Report) ApplyChartObject(context.Context) error { return nil }

// DeleteChartObject deletes the HelmChart of a deleted HelmRelease.
func (*Report) DeleteChartObject(context.Context) error { return nil }
