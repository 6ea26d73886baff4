package release

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Request is the release that should exist.
type Request struct {
	// Def names the release, owns it, and says how to act on it.
	Def    *model.Def
	Chart  render.Chart
	Values map[string]any
	// Salt is known only to those who can read the secret ones among the values. It goes
	// into a plan's id, so that nobody else can test a guess of them against that id.
	Salt string
	// ChartName and ChartVersion are those of the chart's metadata, and OCIDigest is that of the
	// artifact which it came from. A Def with ChartVersionOnly or KeepsSnapshots needs them.
	ChartName, ChartVersion, OCIDigest string
	// ChartSize is that of the chart's files, in bytes. A large chart waits for Options.Memory.
	ChartSize int64
	// Commit is that of a chart from git. It is noted on the record, and decides nothing.
	Commit string
	// Began, if set, is when the caller took up the request. What was true of the cluster since then counts as current.
	Began time.Time
	// Gate, if set, is asked before each install or upgrade.
	Gate func(context.Context, Change) (model.GateVerdict, error)
}

// Digest covers everything that decides what the release renders. It is a
// stored format: computing it differently would upgrade every release.
func (r Request) Digest() (string, error) {
	covered := struct {
		Chart             string               `json:"chart"`
		Values            map[string]any       `json:"values,omitempty"`
		PostRenderers     []model.PostRenderer `json:"postRenderers,omitempty"`
		ReuseValues       bool                 `json:"reuseValues,omitempty"`
		SkipCRDs          bool                 `json:"skipCRDs,omitempty"`
		ReplaceCRDs       bool                 `json:"replaceCRDs,omitempty"`
		Helm4             bool                 `json:"helm4,omitempty"`
		CommonLabels      map[string]string    `json:"commonLabels,omitempty"`
		CommonAnnotations map[string]string    `json:"commonAnnotations,omitempty"`
	}{
		Chart: r.ChartName + "@" + r.ChartVersion, Values: r.Values, PostRenderers: r.Def.PostRenderers, Helm4: r.Def.Helm == model.Helm4,
		CommonLabels: r.Def.Rendering.CommonLabels, CommonAnnotations: r.Def.Rendering.CommonAnnotations,
	}
	if !r.Def.ChartVersionOnly {
		covered.Chart, covered.ReuseValues = r.Chart.Digest(), r.Def.ReuseValues
		covered.SkipCRDs, covered.ReplaceCRDs = r.Def.Upgrade.CRDs == model.CRDsSkip, r.Def.Upgrade.CRDs == model.CRDsCreateReplace
	}
	encoded, err := json.Marshal(covered)
	if err != nil {
		return "", fmt.Errorf("the values cannot be stored as JSON: %w", err)
	}
	return storage.Hash(encoded), nil
}
