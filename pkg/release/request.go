package release

import (
	"context"
	"encoding/json"
	"fmt"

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
	// OCIDigest is that of the artifact which the chart came from. It goes into the snapshots.
	OCIDigest string
	// Gate, if set, is asked before each install or upgrade.
	Gate func(context.Context, Change) (model.GateVerdict, error)
}

// Digest covers everything that decides what the release renders. It is a
// stored format: computing it differently would upgrade every release.
func (r Request) Digest() (string, error) {
	covered := struct {
		Chart         string               `json:"chart"`
		Values        map[string]any       `json:"values,omitempty"`
		PostRenderers []model.PostRenderer `json:"postRenderers,omitempty"`
		ReuseValues   bool                 `json:"reuseValues,omitempty"`
		SkipCRDs      bool                 `json:"skipCRDs,omitempty"`
		ReplaceCRDs   bool                 `json:"replaceCRDs,omitempty"`
		Helm4         bool                 `json:"helm4,omitempty"`
	}{
		Chart: r.Chart.Digest(), Values: r.Values, PostRenderers: r.Def.PostRenderers, ReuseValues: r.Def.ReuseValues,
		SkipCRDs: r.Def.Upgrade.CRDs == model.CRDsSkip, ReplaceCRDs: r.Def.Upgrade.CRDs == model.CRDsCreateReplace, Helm4: r.Def.Helm == model.Helm4,
	}
	encoded, err := json.Marshal(covered)
	if err != nil {
		return "", fmt.Errorf("the values cannot be stored as JSON: %w", err)
	}
	return storage.Hash(encoded), nil
}
