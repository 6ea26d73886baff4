package release

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
)

// EventCRDDiffers is the reason of the warning that a shared CRD is not the chart's.
const EventCRDDiffers = "CRDDiffers"

// shippedAnnotation marks a CRD that has come from a crds/ folder. It is never
// deleted, not even by a release that has since taken it into its templates.
const shippedAnnotation = "helm.fluxcd.io/from-crds-folder"

// shippedCRDs returns the objects in the crds/ folders of a chart whose disabled
// subcharts have been removed. Of two with one name, the first counts.
func (s *session) shippedCRDs(enabled *chart.Chart) (shipped []*object, err error) {
	seen := sets.New[objectID]()
	for _, file := range enabled.CRDObjects() {
		// An old apiVersion is no obstacle as long as the object exists.
		objects, err := s.locate(s.ctx, string(file.File.Data), shippedInCRDs)
		if err != nil && s.hr.CRDs != model.CRDsSkip {
			return nil, fmt.Errorf("%s: %w", file.Filename, err)
		}
		for _, o := range objects {
			if !seen.Has(o.id()) {
				seen, shipped = seen.Insert(o.id()), append(shipped, o)
			}
		}
	}
	if s.hr.CRDs == model.CRDsSkip {
		clear(s.declared)
	}
	return shipped, nil
}

// applyShipped binds the chart's CRDs, and then applies its crds/ folders. Unlike
// Helm it does so on upgrades too.
func (r *run) applyShipped(s *session, shipped []*object) error {
	// A release that skips them needs them all the same.
	s.stamp.ships = shipsOf(shipped)
	if len(shipped) == 0 || r.want.spec.CRDs == model.CRDsSkip {
		return nil
	}
	objects, hooks := r.lookAhead(s)
	if err := s.bindManifest(objects, append(hooks, crdsAmong(shipped, false)...)...); err != nil {
		return err
	}
	for _, o := range shipped {
		if err := s.applyShippedObject(o); err != nil {
			return err
		}
	}
	s.reportUnreplaced()
	err := s.awaitServed()
	// From here on it is the cluster that says what these kinds are.
	clear(s.declared)
	return err
}

// lookAhead renders early, so that a conflict comes before crds/ is applied. A
// chart may not render until then; its CRDs are bound when it does.
func (r *run) lookAhead(s *session) (objects []*object, hookCRDs []*binding) {
	rendered, err := r.render(s.ctx, r.history.latest().version+1, s.action == Install)
	if err != nil {
		return nil, nil
	}
	objects, _ = s.locate(s.ctx, rendered.Manifest, toApply) // Helm will meet the same error.
	return objects, s.hookCRDs(rendered.Hooks)
}

func (s *session) applyShippedObject(o *object) (err error) {
	if o.id().kind != crdKind {
		// Some charts keep other objects there. Helm creates those too, once.
		if err := s.awaitKind(o); err != nil {
			return err
		}
		if _, err = s.createShipped(o); apierrors.IsForbidden(err) && s.action == Upgrade {
			return nil
		}
		return err
	}
	b := s.bindings[o.GetName()]
	switch {
	case b.templated:
		return nil
	case b.standing == crdAbsent:
		b.live, err = s.createShipped(o)
	case b.standing == crdOurs && s.hr.CRDs == model.CRDsCreateReplace:
		b.live, err = s.replaceShipped(o, b.live)
	}
	if err != nil || b.live == nil {
		return err
	}
	switch owner := bindings.OwnerOf(b.live); {
	case b.standing == crdOurs || owner == s.release.String():
	case owner == bindings.Outsider && s.hr.CRDs == model.CRDsCreateReplace:
		s.unreplaced = append(s.unreplaced, o.GetName())
	case !sameDefinition(o.Unstructured, b.live):
		s.warn(EventCRDDiffers, "%s differs from the one in the chart, and is used as it is: its owner is %s", o.id(), cmp.Or(owner, "no release"))
	}
	s.wroteObject(b.live)
	return nil
}

// reportUnreplaced tells how to hand over the CRDs that spec.crds asks to replace and
// that name no owner. Helm and Flux v1 create them so, and they may as well be
// someone else's.
func (s *session) reportUnreplaced() {
	if len(s.unreplaced) > 0 {
		s.warn(EventCRDDiffers, "spec.crds is CreateReplace, but the CRDs' owner is no release, so they are used as they are. "+
			"To have the next upgrade replace them, hand them over: kubectl annotate crd %s %s=%s",
			strings.Join(s.unreplaced, " "), bindings.OwnerAnnotation, s.release)
	}
}

// checkReplaceable is reportUnreplaced for a release that was adopted as it is.
func (r *run) checkReplaceable(ctx context.Context) {
	if r.want.spec.CRDs != model.CRDsCreateReplace {
		return
	}
	s := r.newSession(ctx, adopted)
	for name := range strings.SplitSeq(r.history.latest().ships, ",") {
		if crd := r.client.watches.CRDs.Get("", name); crd != nil && bindings.OwnerOf(crd) == bindings.Outsider {
			s.unreplaced = append(s.unreplaced, name)
		}
	}
	s.reportUnreplaced()
}

// createShipped returns whatever has the name afterwards, ours or not.
func (s *session) createShipped(o *object) (*unstructured.Unstructured, error) {
	if err := checkMetadata(o); err != nil {
		return nil, err
	}
	s.annotate(o)
	live, err := s.post(o)
	if apierrors.IsAlreadyExists(err) {
		return s.live(s.ctx, o)
	}
	return live, err
}

func (s *session) replaceShipped(o *object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	s.annotate(o)
	return s.replace(o, live, nil)
}

// sameDefinition compares what matters to a user of two CRDs.
func sameDefinition(a, b *unstructured.Unstructured) bool {
	var x, y apiextensionsv1.CustomResourceDefinition
	if json.Unmarshal(encodeJSON(a.Object), &x) != nil || json.Unmarshal(encodeJSON(b.Object), &y) != nil {
		return false
	}
	return x.Spec.Scope == y.Spec.Scope && x.Spec.Names.Kind == y.Spec.Names.Kind && sameJSON(x.Spec.Versions, y.Spec.Versions)
}

// shipsOf lists the CRDs among objects as a stamp holds them.
func shipsOf(objects []*object) string {
	var names []string
	for _, b := range crdsAmong(objects, false) {
		names = append(names, b.GetName())
	}
	return strings.Join(names, ",")
}

// shippedByAnother reports whether another release has the CRD in its crds/.
func (s *session) shippedByAnother(name string) (bool, error) {
	if s.othersShip == nil {
		records, err := s.client.clients.Metadata.Resource(cluster.Secrets).List(s.ctx, metav1.ListOptions{
			LabelSelector: "owner=helm,status notin (superseded,uninstalled,uninstalling)",
		})
		if apierrors.IsForbidden(err) {
			return true, nil
		} else if err != nil {
			return false, readError(err, "looking for releases that ship %s", name)
		}
		s.othersShip = sets.New[string]()
		for _, record := range records.Items {
			if other, ok := OfRecord(&record); ok && other != s.release {
				s.othersShip.Insert(strings.Split(readStamp(&record.ObjectMeta).ships, ",")...)
			}
		}
	}
	return s.othersShip.Has(name), nil
}
