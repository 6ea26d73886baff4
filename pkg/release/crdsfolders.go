package release

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/helm/compare"
	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// readCRDsFolders returns the objects in the crds/ folders of a chart and its enabled
// subcharts. Of two with one name, the first counts. Unless they are to be skipped, their
// kinds count from here on as declared.
func (op *operation) readCRDsFolders(ctx context.Context, resolved *render.Resolved) (shipped []*manifest.Object, err error) {
	skipped, seen := op.options.CRDs == model.CRDsSkip, sets.New[manifest.ID]()
	for _, file := range resolved.CRDFiles() {
		// An old apiVersion is no obstacle as long as the object exists.
		located, err := op.locator.Locate(ctx, string(file.Data), manifest.CRDsFolder)
		if err != nil && !skipped {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		for _, o := range located {
			if op.options.AppliesCRDs && !o.Is(manifest.CRD) {
				continue
			}
			if origin := op.def.Rendering.OriginLabels; len(origin) > 0 && manifest.CheckMetadata(o) == nil {
				o.SetLabels(manifest.Overlay(o.GetLabels(), origin))
			}
			if !seen.Has(o.ID()) {
				seen, shipped = seen.Insert(o.ID()), append(shipped, o)
			}
		}
	}
	if skipped {
		op.locator.ForgetDeclared()
	}
	return shipped, nil
}

// shippedCRDsLabel lists the CRDs among objects as a record's labels hold them.
func shippedCRDsLabel(shipped []*manifest.Object) string {
	var names []string
	for _, crd := range crds.Shipped(shipped...) {
		names = append(names, crd.GetName())
	}
	return strings.Join(names, ",")
}

// applyCRDsFolders binds the chart's CRDs, and then applies its crds/ folders. Unlike
// Helm it does so on upgrades too.
func (x *liveExecutor) applyCRDsFolders(ctx context.Context) error {
	op := x.attempt.op
	shipped, err := op.readCRDsFolders(ctx, x.attempt.resolved)
	// A release that skips them needs them all the same, so its record names them.
	x.labels.ShippedCRDs = shippedCRDsLabel(shipped)
	if err != nil || len(shipped) == 0 || op.options.CRDs == model.CRDsSkip {
		return err
	}
	wanted, hookCRDs, err := x.renderAhead(ctx)
	if err != nil {
		return err
	}
	if err := x.bindCRDs(ctx, wanted, append(hookCRDs, crds.Shipped(shipped...)...)); err != nil {
		return err
	}
	var unreplaced []string
	for _, o := range shipped {
		lacksOwner, err := x.writer.applyShipped(ctx, o)
		if err != nil {
			return err
		}
		if lacksOwner {
			unreplaced = append(unreplaced, o.GetName())
		}
	}
	op.warnOfUnreplaced(ctx, unreplaced)
	// From here on it is the cluster that says what these kinds are.
	op.locator.ForgetDeclared()
	return x.writer.newCRDs.AwaitAll(ctx)
}

// renderAhead renders early, so that a conflict is found before crds/ is applied. A chart may
// not render until then. That is no error, and its CRDs are bound when it does.
func (x *liveExecutor) renderAhead(ctx context.Context) (wanted []*manifest.Object, hookCRDs []*crds.Binding, err error) {
	op := x.attempt.op
	rendered, err := x.attempt.renderChart(ctx)
	if cannotRender(ctx, err) {
		return nil, nil, err
	}
	if err == nil {
		wanted, _ = op.locator.Locate(ctx, rendered.Manifest, manifest.ToApply) // The render step will meet the same error.
		hookCRDs = op.hookCRDs(ctx, rendered.Hooks)
	}
	return wanted, hookCRDs, nil
}

// hookCRDs returns the CRDs that the action's hooks will create.
func (op *operation) hookCRDs(ctx context.Context, all []*hooks.Hook) (bindings []*crds.Binding) {
	for _, hook := range all {
		if hook.IsCRD() && op.runs(hook) {
			located, _ := op.locator.Locate(ctx, hook.Manifest, manifest.ToApply) // The hook will meet the same error.
			bindings = append(bindings, crds.Templated(located...)...)
		}
	}
	return bindings
}

// applyShipped applies one object of a crds/ folder. lacksOwner is set for a CRD that the Def
// asks to replace, and that was left as it is because no release owns it.
func (w *writer) applyShipped(ctx context.Context, o *manifest.Object) (lacksOwner bool, err error) {
	op, replaces := w.op, w.op.updatesCRDs()
	if !o.Is(manifest.CRD) {
		return false, w.createShippedOnce(ctx, o)
	}
	crd := w.binder.Get(o.GetName())
	switch {
	case crd.Templated:
		return false, nil
	case crd.Ownership == crds.Absent:
		crd.Live, err = w.createShipped(ctx, o)
	case crd.Ownership == crds.Owned && replaces:
		crd.Live, err = w.updateShipped(ctx, op.objects, o, crd.Live)
	}
	if err != nil || crd.Live == nil {
		return false, err
	}
	switch owner := crds.OwnerOf(crd.Live); {
	case crd.Ownership == crds.Owned || owner == op.release.String():
	case owner == crds.Outsider && replaces && !op.options.AppliesCRDs:
		lacksOwner = true
	case !sameDefinition(o.Unstructured, crd.Live):
		op.warn(ctx, EventCRDDiffers, "%s differs from the one in the chart, and is used as it is: its owner is %s", o.ID(), describeOwner(crd.Live))
	}
	w.wrote(crd.Live)
	return lacksOwner, nil
}

// updateShipped makes a live CRD what a crds/ folder says.
func (w *writer) updateShipped(ctx context.Context, client *apply.Client, o *manifest.Object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	w.annotate(o)
	if w.op.options.AppliesCRDs && client.IsServerSide() {
		// No record has the earlier forms, so the wanted one says which fields are the release's.
		return client.Update(ctx, apply.Change{Wanted: o, Live: live, Earlier: []*manifest.Object{o}})
	}
	return client.Replace(ctx, o, live)
}

// describeOwner completes "its owner is", for a CRD.
func describeOwner(crd *unstructured.Unstructured) string {
	if origin := objects.OriginOf(crd); !origin.IsZero() && crds.OwnerOf(crd) == crds.Outsider {
		return "HelmRelease " + origin.String()
	}
	return cmp.Or(crds.OwnerOf(crd), "no release")
}

// createShippedOnce is for the other objects that some charts keep in crds/. Helm creates
// those too, but only in an install, so an upgrade does not fail for lack of rights to them.
func (w *writer) createShippedOnce(ctx context.Context, o *manifest.Object) error {
	if err := w.newCRDs.AwaitKindOf(ctx, o); err != nil {
		return err
	}
	_, err := w.createShipped(ctx, o)
	if apierrors.IsForbidden(err) && w.op.action == model.Upgrade {
		return nil
	}
	return err
}

// createShipped returns whatever has the name afterwards, the release's own or not.
func (w *writer) createShipped(ctx context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	if err := manifest.CheckMetadata(o); err != nil {
		return nil, err
	}
	w.annotate(o)
	live, err := w.op.objects.Create(ctx, o)
	if apierrors.IsAlreadyExists(err) {
		return w.get(ctx, o)
	}
	return live, err
}

// warnOfUnreplaced tells how to hand over the CRDs that the Def asks to replace and that name
// no owner. Helm and Flux v1 create them so, and they may as well be someone else's.
func (op *operation) warnOfUnreplaced(ctx context.Context, names []string) {
	if len(names) > 0 && !op.options.AppliesCRDs {
		op.warn(ctx, EventCRDDiffers, "spec.crds is CreateReplace, but the CRDs' owner is no release, so they are used as they are. "+
			"To have the next upgrade replace them, hand them over: kubectl annotate crd %s %s=%s",
			strings.Join(names, " "), crds.OwnerAnnotation, op.release)
	}
}

// sameDefinition compares what matters to a user of two CRDs.
func sameDefinition(a, b *unstructured.Unstructured) bool {
	var x, y apiextensionsv1.CustomResourceDefinition
	if json.Unmarshal(manifest.EncodeJSON(a.Object), &x) != nil || json.Unmarshal(manifest.EncodeJSON(b.Object), &y) != nil {
		return false
	}
	return x.Spec.Scope == y.Spec.Scope && x.Spec.Names.Kind == y.Spec.Names.Kind && compare.SameJSON(x.Spec.Versions, y.Spec.Versions)
}
