package release

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/worker"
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
	if r.mismatch = !equal; r.mismatch {
		return nil
	}
	if err := r.annotateLive(ctx); err != nil {
		return err
	}
	mark := stamp{owner: r.want.owner, action: adopted, digest: r.want.digest, series: r.want.series, secrets: r.secretPaths(ctx)}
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
	if !hasSubcharts && r.want.spec.GetResetValues() && !sameJSON(have.Values, wanted.Values) {
		return false, nil
	}
	if !hasSubcharts && len(r.want.spec.PostRenderers) == 0 && sameFiles(have.Files, wanted.Files) && sameJSON(have.Metadata, wanted.Metadata) {
		return true, nil
	}
	return r.rendersAs(ctx, stored.release)
}

// rendersAs compares a stored release with a fresh render, leaving out whatever
// differs between fresh renders: random values, the time, the revision number.
func (r *run) rendersAs(ctx context.Context, stored *helmrelease.Release) (bool, error) {
	// More renders catch a value that has only a few outcomes.
	const renders = 6
	have, err := documentsOf(ctx, stored)
	if err != nil {
		return false, err
	}
	var fresh [][]*unstructured.Unstructured
	for i := range renders {
		if i == renders-1 {
			// The last must differ from the others in a template's `now`.
			if _, err := worker.Receive(ctx, time.After(time.Second)); err != nil {
				return false, err
			}
		}
		rendered, err := r.render(ctx, stored.Version+i, stored.Version == 1)
		if err != nil {
			return false, err
		}
		documents, err := documentsOf(ctx, rendered)
		if err != nil {
			return false, err
		}
		if fresh = append(fresh, documents); sameWhereStable(have, fresh) {
			return true, nil
		}
	}
	return false, nil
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
		if live == nil || !s.owns(o.id(), live) || antecedentOf(live) == r.hr.Key() {
			continue
		}
		patch := metadataPatch(live.GetUID(), nil, map[string]string{v1.AntecedentAnnotation: antecedent(r.hr.Key())})
		if _, err := r.api(o).Patch(ctx, o.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return requestError(err, "annotating %s", o.id())
		}
	}
	return nil
}
