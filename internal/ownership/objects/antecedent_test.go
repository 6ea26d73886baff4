package objects

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

var (
	ofFlux1 = model.Ref{API: model.FluxV1, Namespace: "shop", Name: "web"}
	ofFlux2 = model.Ref{API: model.FluxV2, Namespace: "shop", Name: "web"}
)

// naming returns the object with the marks that name each of the HelmReleases.
func naming(o *manifest.Object, helmReleases ...model.Ref) *manifest.Object {
	for _, ref := range helmReleases {
		if ref.API == model.FluxV1 {
			manifest.Annotate(o, map[string]string{manifest.AntecedentAnnotation: Antecedent(ref.Key())})
		} else {
			o.SetLabels(map[string]string{manifest.OriginNamespaceLabel: ref.Namespace, manifest.OriginNameLabel: ref.Name})
		}
	}
	return o
}

func TestHelmReleaseOf(t *testing.T) {
	for _, c := range []struct {
		named []model.Ref
		want  model.Ref
	}{
		{},
		{[]model.Ref{ofFlux1}, ofFlux1},
		{[]model.Ref{ofFlux2}, ofFlux2},
		{[]model.Ref{ofFlux1, ofFlux2}, ofFlux2},
		{[]model.Ref{{API: model.FluxV2, Name: "web"}}, model.Ref{}},
	} {
		assert.Equal(t, c.want, HelmReleaseOf(naming(stated(manifest.Secret), c.named...)), c.named)
	}
}

func TestOriginLabelsTellWhoseAnObjectIs(t *testing.T) {
	rules := &Rules{Release: ours, HelmRelease: ofFlux2}
	id := stated(manifest.CRD).ID()
	assert.True(t, rules.Owns(id, naming(liveObject(manifest.CRD, ""), ofFlux2)))
	assert.False(t, rules.Owns(id, naming(liveObject(manifest.CRD, "theirs"), ofFlux2)))
	assert.False(t, rules.Owns(id, naming(liveObject(manifest.CRD, ""), model.Ref{API: model.FluxV2, Namespace: "shop", Name: "other"})))
	// Controllers copy their owner's labels to what they make.
	assert.False(t, rules.Owns(stated(manifest.Secret).ID(), naming(liveObject(manifest.Secret, ""), ofFlux2)))

	assert.False(t, rules.IsInherited(naming(liveObject(manifest.Secret, "ours"), ofFlux2)))
	assert.True(t, rules.IsInherited(naming(liveObject(manifest.Secret, "ours"), ofFlux1)))
}

func TestOriginLabelsReplaceTheAnnotation(t *testing.T) {
	rules, live := rulesAfter(manifest.Secret, "deployed"), naming(liveObject(manifest.Secret, "ours"), ofFlux1)
	require.Len(t, rules.EarlierForms(stated(manifest.Secret), live), 1)
	forms := rules.EarlierForms(naming(stated(manifest.Secret), ofFlux2), live)
	require.Len(t, forms, 2)
	assert.Equal(t, ofFlux1, HelmReleaseOf(forms[1]))
	assert.Zero(t, HelmReleaseOf(forms[0]))
}
