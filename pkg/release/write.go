package release

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/util/retry"

	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// annotate names the HelmRelease on an object that has Helm's marks, and the
// release on a CRD, where Helm may put no marks of its own.
func (s *session) annotate(o *object) {
	marks := map[string]string{}
	if markedRelease(o) == s.release {
		marks[v1.AntecedentAnnotation] = antecedent(s.hr.Ref.Key())
	}
	if o.id().kind == crdKind {
		marks[bindings.OwnerAnnotation] = s.release.String()
		if b := s.bindings[o.GetName()]; b != nil && (b.shipped || (b.live != nil && b.live.GetAnnotations()[shippedAnnotation] != "")) {
			marks[shippedAnnotation] = "true"
		}
	}
	if len(marks) > 0 {
		o.SetAnnotations(overlay(o.GetAnnotations(), marks))
	}
}

// beforeWrite binds a CRD that no manifest announced, such as a hook's. Any other
// object may be of a kind whose CRD was just written.
func (s *session) beforeWrite(o *object) error {
	if o.id().kind == crdKind {
		return s.bind(crdsAmong([]*object{o}, true))
	}
	return s.awaitKind(o)
}

// create makes an object, and leaves the server's form of it in info.
func (s *session) create(info *resource.Info) error {
	o := objectOf(info)
	if err := s.beforeWrite(o); err != nil {
		return err
	}
	s.annotate(o)
	o.SetResourceVersion("")
	created, err := s.post(o)
	if err != nil {
		return err
	}
	s.created.Insert(created.GetUID())
	info.Object, info.Name = created, created.GetName()
	s.wroteObject(created)
	return nil
}

func (s *session) post(o *object) (created *unstructured.Unstructured, err error) {
	// A create conflicts when it races another for a ResourceQuota.
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		created, err = s.api(o).Create(s.writing(o), o.Unstructured, metav1.CreateOptions{})
		return err
	})
	return created, requestError(err, "creating %s", o.id())
}

// update changes a live object, and leaves the server's form of it in info.
func (s *session) update(info *resource.Info, live *unstructured.Unstructured, force bool) error {
	o := objectOf(info)
	if err := s.beforeWrite(o); err != nil {
		return err
	}
	s.annotate(o)
	updated, replaced, err := s.forceReplace(o, live, force, nil)
	if !replaced {
		updated, err = s.patch(o, live)
	}
	if err != nil {
		return err
	}
	info.Object = updated
	s.wroteObject(updated)
	return nil
}

// forceReplace replaces an object if force is set. replaced is false where the
// object has to be patched after all.
//
// A replacement drops the fields that the cluster filled in. On a claim or a volume
// those tie the two together. Elsewhere some are immutable, such as a Job's
// selector, and the API server then refuses even an object that has not changed.
func (s *session) forceReplace(o *object, live *unstructured.Unstructured, force bool, dryRun []string) (_ *unstructured.Unstructured, replaced bool, err error) {
	if kind := o.id().kind; !force || kind == claimKind || kind == volumeKind {
		return nil, false, nil
	}
	updated, err := s.replace(o, live, dryRun)
	return updated, !apierrors.IsInvalid(err), err
}

func (s *session) replace(o *object, live *unstructured.Unstructured, dryRun []string) (replaced *unstructured.Unstructured, err error) {
	replacement := o.DeepCopy()
	replacement.SetUID(live.GetUID())
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		replacement.SetResourceVersion(live.GetResourceVersion())
		replaced, err = s.api(o).Update(s.writing(o), replacement, metav1.UpdateOptions{DryRun: dryRun})
		if apierrors.IsConflict(err) {
			// A controller wrote its status meanwhile.
			if newer, _ := s.live(s.ctx, o); newer != nil && ownerOf(newer) == ownerOf(live) {
				live = newer
			}
		}
		return err
	})
	return replaced, requestError(err, "replacing %s", o.id())
}

func (s *session) patch(o *object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	patchType, patch, err := s.patchFor(o, live)
	if err != nil || patch == nil {
		return live, err
	}
	patched, err := s.api(o).Patch(s.writing(o), o.GetName(), patchType, patch, metav1.PatchOptions{})
	return patched, requestError(err, "updating %s", o.id())
}

// patchFor returns the patch that takes a live object from the forms that the
// release gave it before to the wanted one. It is nil if nothing differs.
func (s *session) patchFor(o *object, live *unstructured.Unstructured) (types.PatchType, []byte, error) {
	earlier := s.past.versions[o.id()]
	if !isHook(o) && isHook(live) {
		earlier = append(slices.Clip(earlier), s.formerHook(o)...)
	}
	if mergerFor(o).patchType != types.StrategicMergePatchType {
		o = withFilledBlanks(o, earlier, live)
	}
	earlier, o = withDroppedStringData(earlier, o)
	return threeWayPatch(earlier, o, live)
}
