package release

import (
	"cmp"
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/compare"
	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// adoptIfEqual takes over the latest revision, as it is, if it was made from the
// requested chart and values. Otherwise it sets mismatch.
func (r *run) adoptIfEqual(ctx context.Context) error {
	if err := r.noticeCopy(ctx); err != nil || r.mismatch {
		return err
	}
	latest := r.store.History.Latest()
	equal, err := r.matches(ctx, latest)
	if err != nil {
		return actionError(model.Upgrade, err)
	}
	r.mismatch = !equal
	if r.mismatch {
		return nil
	}
	op := r.newOperation(model.Adopt)
	if err := op.annotateLive(ctx); err != nil {
		return err
	}
	labels := storage.Labels{
		Owner: r.want.owner, Action: model.Adopt, Digest: r.want.digest, AttemptKey: r.want.attemptKey,
		Approvals: latest.Approvals, SecretPaths: r.secretPaths(ctx), Provenance: r.chartProvenance(),
	}
	// A status with snapshots has to show how the tests went, so there they are run.
	if r.def.Test.Enable && !r.def.KeepsSnapshots {
		labels.Test = storage.TestSkipped
	}
	labels.ShippedCRDs, err = r.shippedCRDs(ctx)
	if err != nil {
		return actionError(model.Upgrade, err)
	}
	if err := r.store.SetLabels(ctx, latest.Version, labels); err != nil {
		return err
	}
	op.warnOfUnreplaced(ctx, r.unreplaceable(labels.ShippedCRDs))
	return nil
}

// shippedCRDs lists the CRDs in the requested chart's crds/ folders, as a record's labels do.
func (r *run) shippedCRDs(ctx context.Context) (string, error) {
	resolved, err := r.resolve(ctx)
	if err != nil {
		return "", err
	}
	shipped, err := r.newOperation(model.Adopt).readCRDsFolders(ctx, resolved)
	return shippedCRDsLabel(shipped), err
}

// unreplaceable returns those of the shipped CRDs that the Def asks to replace and no release owns.
func (r *run) unreplaceable(shipped string) (names []string) {
	if r.def.Upgrade.CRDs != model.CRDsCreateReplace {
		return nil
	}
	for name := range strings.SplitSeq(shipped, ",") {
		if crd := r.manager.watches.CRDs.Get("", name); crd != nil && crds.OwnerOf(crd) == crds.Outsider {
			names = append(names, name)
		}
	}
	return names
}

// matches reports whether a revision was made from the requested chart and values.
func (r *run) matches(ctx context.Context, revision storage.Revision) (bool, error) {
	stored, err := r.store.Load(ctx, revision.Version)
	if err != nil || stored.Unreadable {
		return false, err
	}
	wanted, err := r.resolve(ctx)
	if err != nil {
		return false, err
	}
	switch compare.Inputs(stored.Release, wanted, r.def.ReuseValues) {
	case compare.Different:
		return false, nil
	case compare.Same:
		if len(r.def.PostRenderers) == 0 && !r.def.Rendering.NamesOrigin() {
			return true, nil
		}
	}
	return r.rendersAs(ctx, wanted, stored)
}

// renderRounds bounds the renders against each view. It takes this many to see
// both outcomes of a field that seldom varies, such as the unsorted keys of a map.
const renderRounds = 12

// rendersAs reports whether a chart and values could have rendered a stored release. It
// renders them in turn against the cluster as it is and as it was, until the renders account
// for every field or the rounds run out. Each round is another render.Request.Variant.
func (r *run) rendersAs(ctx context.Context, wanted *render.Resolved, stored *storage.Record) (bool, error) {
	have, err := documentsOf(ctx, stored.Release.Manifest, stored.Release.Hooks)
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
		documents, refused, err := r.renderAgain(ctx, wanted, original, views[side], round)
		if err != nil {
			return false, err
		}
		if refused {
			continue
		}
		renders[side] = append(renders[side], documents)
		if compare.SameAsRenders(have, renders[current], renders[earlier]) {
			return true, nil
		}
	}
	return false, nil
}

// renderAgain renders as the original render would have. A chart may refuse a view, as
// one does that will not install over its own objects. If it refuses all views, the
// upgrade that follows reports why.
func (r *run) renderAgain(ctx context.Context, wanted *render.Resolved, original originalRender, view *clusterView, variant int) (documents []*unstructured.Unstructured, refused bool, err error) {
	// The cluster may have dropped an API since the original render.
	view.mayLack = func(schema.GroupVersion) bool { return true }
	request := r.renderRequest(wanted, view)
	request.Revision, request.IsInstall, request.Variant = original.revision, original.isInstall, variant
	rendered, err := r.manager.renderer.Render(ctx, request)
	if view.failure != nil || cannotRender(ctx, err) {
		return nil, false, cmp.Or(view.failure, err)
	}
	if err == nil {
		documents, err = documentsOf(ctx, rendered.Manifest, rendered.Hooks)
	}
	return documents, err != nil, nil
}

func documentsOf(ctx context.Context, text string, releaseHooks []*hooks.Hook) ([]*unstructured.Unstructured, error) {
	for _, hook := range releaseHooks {
		text += "\n---\n" + hook.Manifest
	}
	return manifest.Parse(ctx, text)
}

// annotateLive names the HelmRelease on the objects of an adopted release.
func (op *operation) annotateLive(ctx context.Context) error {
	if op.def.Rendering.NamesOrigin() {
		// The manifest names it already.
		return nil
	}
	if err := op.readPrevious(ctx); err != nil {
		return err
	}
	helmRelease := op.def.Ref.Key()
	for _, o := range op.rules.Previous.All {
		live, err := op.objects.Get(ctx, o)
		if err != nil {
			return err
		}
		if live == nil || !op.rules.Owns(o.ID(), live) || objects.AntecedentOf(live) == helmRelease {
			continue
		}
		patch := manifest.MetadataPatch(live.GetUID(), nil, map[string]string{manifest.AntecedentAnnotation: objects.Antecedent(helmRelease)})
		if _, err := op.objects.Patch(ctx, o, apply.Patch{Type: types.MergePatchType, Data: patch}); err != nil {
			return cluster.RequestError(err, "annotating %s", o.ID())
		}
	}
	return nil
}
