package release

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// adoptIfEqual takes over the latest revision, as it is, if it was made from the
// desired chart and values.
func (r *run) adoptIfEqual(ctx context.Context) error {
	latest := r.history.latest()
	equal, err := r.matches(ctx, latest)
	if err != nil {
		return &ActionError{Upgrade, err}
	}
	r.mismatch = !equal
	if r.mismatch {
		return nil
	}
	if err := r.annotateLive(ctx); err != nil {
		return err
	}
	mark := stamp{owner: r.want.owner, action: adopted, approvals: latest.approvals, digest: r.want.digest, series: r.want.series, secrets: r.secretPaths(ctx)}
	if r.want.spec.Test.Enable {
		mark.test = testSkipped
	}
	if mark.ships, err = r.ships(ctx); err != nil {
		return &ActionError{Upgrade, err}
	}
	return r.restamp(ctx, latest.version, mark)
}

func (r *run) ships(ctx context.Context) (string, error) {
	enabled, _, err := r.resolve(ctx)
	if err != nil {
		return "", err
	}
	shipped, err := r.newSession(ctx, adopted).shippedCRDs(enabled)
	return shipsOf(shipped), err
}

// matches reports whether a revision was made from the desired chart and values.
func (r *run) matches(ctx context.Context, latest revision) (bool, error) {
	stored, err := r.load(ctx, latest.version)
	if err != nil || stored.unreadable {
		return false, err
	}
	wanted, values, err := r.resolve(ctx)
	if err != nil {
		return false, err
	}
	have := stored.release.Chart
	if !sameJSON(stored.release.Config, values) || !sameFiles(have.Templates, wanted.Templates) ||
		have.Name() != wanted.Name() || have.Metadata.Version != wanted.Metadata.Version {
		return false, nil
	}
	// Helm stores no subcharts, and merges their values into the parent's.
	hasSubcharts := len(wanted.Dependencies()) > 0 || len(have.Metadata.Dependencies) > 0 ||
		strings.Contains(stored.release.Manifest, "# Source: "+have.Name()+"/charts/")
	if !r.want.spec.ReuseValues && !sameDefaults(have.Values, wanted.Values, values, hasSubcharts) {
		return false, nil
	}
	if !hasSubcharts && len(r.want.spec.PostRenderers) == 0 && sameFiles(have.Files, wanted.Files) && sameJSON(have.Metadata, wanted.Metadata) {
		return true, nil
	}
	return r.rendersAs(ctx, stored)
}

// renderRounds bounds the renders against each view. It takes this many to see
// both outcomes of a field that seldom varies, such as the unsorted keys of a map.
const renderRounds = 12

// rendersAs reports whether the desired chart and values could have rendered a
// stored release. It renders them in turn against the cluster as it is and as it
// was, until the renders account for every field or the rounds run out.
func (r *run) rendersAs(ctx context.Context, stored *record) (bool, error) {
	have, err := documentsOf(ctx, stored.release)
	if err != nil {
		return false, err
	}
	original, err := r.originalRenderOf(ctx, stored)
	if err != nil {
		return false, err
	}
	var views [2]*clusterView
	var renders [2][][]*unstructured.Unstructured
	const current, earlier = 0, 1
	for turn := range 2 * renderRounds {
		round, side := turn/2, turn%2
		switch {
		case turn == current:
			views[current], err = r.currentView(ctx)
		case turn == earlier:
			views[earlier], err = r.originalView(ctx, original, have)
		case round == 3 && side == current:
			// Let a second pass, so that a template's `now` differs between renders.
			_, err = worker.Receive(ctx, time.After(time.Second))
		}
		if err != nil {
			return false, err
		}
		rendered, err := r.rerender(ctx, original, views[side], round)
		if failure := cmp.Or(views[side].failure, ctx.Err()); failure != nil {
			return false, failure
		}
		if err != nil {
			// A chart may refuse one view, as when it will not install over its own
			// objects. If it refuses all, the upgrade reports why.
			continue
		}
		documents, err := documentsOf(ctx, rendered)
		if err != nil {
			continue
		}
		renders[side] = append(renders[side], documents)
		if sameAsRenders(have, renders[current], renders[earlier]) {
			return true, nil
		}
	}
	return false, nil
}

// sameDefaults compares two charts' default values, apart from those that the
// release's own values override: `helm upgrade --reuse-values` copies these into
// the defaults that it stores.
//
// With subcharts, only the values that both charts set are compared, and no
// globals. Helm's versions differ in which nulls and globals they merge into the
// parent's defaults. The render has to show the other differences.
func sameDefaults(have, wanted, overrides map[string]any, hasSubcharts bool) bool {
	for key := range sets.KeySet(have).Union(sets.KeySet(wanted)) {
		override, overridden := overrides[key]
		nested, mergesInto := override.(map[string]any)
		a, aIsMap := have[key].(map[string]any)
		b, bIsMap := wanted[key].(map[string]any)
		switch {
		case overridden && !mergesInto:
		case hasSubcharts && (have[key] == nil || wanted[key] == nil || key == chartutil.GlobalKey):
		case mergesInto || (aIsMap && bIsMap):
			if !sameDefaults(a, b, nested, hasSubcharts) {
				return false
			}
		case !bytes.Equal(encodeJSON(have[key]), encodeJSON(wanted[key])):
			return false
		}
	}
	return true
}

func documentsOf(ctx context.Context, release *helmrelease.Release) ([]*unstructured.Unstructured, error) {
	manifest := release.Manifest
	for _, hook := range release.Hooks {
		manifest += "\n---\n" + hook.Manifest
	}
	return parseManifest(ctx, manifest)
}

func sameJSON[T any](a, b T) bool {
	empty := func(encoded []byte) bool { return string(encoded) == "null" || string(encoded) == "{}" }
	x, y := encodeJSON(a), encodeJSON(b)
	return bytes.Equal(x, y) || (empty(x) && empty(y))
}

func sameFiles(a, b []*chart.File) bool {
	byName := func(files []*chart.File) []*chart.File {
		return slices.SortedFunc(slices.Values(files), func(x, y *chart.File) int { return strings.Compare(x.Name, y.Name) })
	}
	return slices.EqualFunc(byName(a), byName(b), func(x, y *chart.File) bool {
		return x.Name == y.Name && bytes.Equal(x.Data, y.Data)
	})
}

// annotateLive names the HelmRelease on the objects of an adopted release.
func (r *run) annotateLive(ctx context.Context) error {
	s := r.newSession(ctx, adopted)
	if err := s.readPast(); err != nil {
		return err
	}
	for _, o := range s.past.objects {
		live, err := r.live(ctx, o)
		if err != nil {
			return err
		}
		if live == nil || !s.owns(o.id(), live) || antecedentOf(live) == r.hr.Ref.Key() {
			continue
		}
		patch := metadataPatch(live.GetUID(), nil, map[string]string{v1.AntecedentAnnotation: antecedent(r.hr.Ref.Key())})
		if _, err := r.api(o).Patch(ctx, o.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return requestError(err, "annotating %s", o.id())
		}
	}
	return nil
}
