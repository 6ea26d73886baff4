package release

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/util/retry"

	"github.com/helmoperator/helm-operator/internal/bindings"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// annotate names the HelmRelease on an object of the release, and the release on
// a CRD or a hook, where Helm may put no marks of its own.
func (s *session) annotate(o *object) {
	marks := map[string]string{}
	if markedRelease(o) == s.release {
		marks[v1.AntecedentAnnotation] = antecedent(s.hr.Key())
	}
	if o.id().kind == crdKind {
		marks[bindings.OwnerAnnotation] = s.release.String()
		if b := s.bindings[o.GetName()]; b != nil && (b.shipped || (b.live != nil && b.live.GetAnnotations()[shippedAnnotation] != "")) {
			marks[shippedAnnotation] = "true"
		}
	} else if isHook(o) {
		marks[hookOwnerAnnotation] = s.release.String()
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
	return s.awaitServed()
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
	if apierrors.IsAlreadyExists(err) && isHook(o) {
		created, err = s.supersedeHook(o, err)
	} else if apierrors.IsAlreadyExists(err) {
		err = cmp.Or(s.firstConflict([]*object{o}), err)
	}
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
		created, err = s.api(o).Create(s.ctx, o.Unstructured, metav1.CreateOptions{})
		return err
	})
	return created, requestError(err, "creating %s", o.id())
}

// converge makes the cluster hold the given objects and none of the release's
// others. It changes nothing unless all of them are its to change.
func (s *session) converge(infos kube.ResourceList, force bool, result *kube.Result) error {
	lives := make([]*unstructured.Unstructured, len(infos))
	for i, info := range infos {
		var err error
		if lives[i], err = s.live(s.ctx, objectOf(info)); err != nil {
			return err
		}
		if lives[i] == nil {
			continue
		}
		if conflict := s.conflict(objectOf(info).id(), lives[i]); conflict != nil && s.action != Rollback {
			return conflict
		}
	}
	kept, keptUIDs := sets.New[objectID](), sets.New[types.UID]()
	for i, info := range infos {
		id := objectOf(info).id()
		if err := s.apply(info, lives[i], kept.Has(id), force, result); err != nil {
			return err
		}
		kept.Insert(id)
		keptUIDs.Insert(objectOf(info).GetUID())
	}
	if err := s.awaitServed(); err != nil {
		return err
	}
	return s.prune(kept, keptUIDs)
}

func (s *session) apply(info *resource.Info, live *unstructured.Unstructured, repeated, force bool, result *kube.Result) (err error) {
	if repeated {
		// Helm lets an upgrade name an object twice, and the later one wins.
		if live, err = s.live(s.ctx, objectOf(info)); err != nil {
			return err
		}
	}
	switch {
	case live == nil:
		result.Created.Append(info)
		return s.create(info)
	case !s.owns(objectOf(info).id(), live):
		// It has moved to another release since the revision being restored.
		return nil
	}
	result.Updated.Append(info)
	return s.update(info, live, force)
}

func (s *session) update(info *resource.Info, live *unstructured.Unstructured, force bool) (err error) {
	o := objectOf(info)
	if err := s.beforeWrite(o); err != nil {
		return err
	}
	s.annotate(o)
	var updated *unstructured.Unstructured
	if force {
		updated, err = s.replace(o, live)
	} else {
		updated, err = s.patch(o, live)
	}
	if err != nil {
		return err
	}
	info.Object = updated
	s.wroteObject(updated)
	return nil
}

func (s *session) replace(o *object, live *unstructured.Unstructured) (replaced *unstructured.Unstructured, err error) {
	o.SetUID(live.GetUID())
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		o.SetResourceVersion(live.GetResourceVersion())
		replaced, err = s.api(o).Update(s.ctx, o.Unstructured, metav1.UpdateOptions{})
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
	patchType, patch, err := threeWayPatch(s.past.versions[o.id()], o, live)
	if err != nil || patch == nil {
		return live, err
	}
	patched, err := s.api(o).Patch(s.ctx, o.GetName(), patchType, patch, metav1.PatchOptions{})
	return patched, requestError(err, "updating %s", o.id())
}

// prune deletes what earlier revisions had and this one has not.
func (s *session) prune(kept sets.Set[objectID], keptUIDs sets.Set[types.UID]) error {
	var failures []error
	for _, o := range slices.Backward(s.past.objects) {
		if kept.Has(o.id()) {
			continue
		}
		failures = append(failures, s.deleteIf(o, func(live *unstructured.Unstructured) bool {
			// The UID catches one object that two API groups serve.
			return s.removable(o, live) && !keptUIDs.Has(live.GetUID())
		}))
	}
	return errors.Join(failures...)
}

// removable reports whether the action may delete a live object of the release.
// A CRD takes every custom resource with it, so only a real uninstall deletes
// one. A clean-up also spares a namespace, which others may have moved into.
func (s *session) removable(o *object, live metav1.Object) bool {
	holdsOthers := o.id().kind == crdKind || (o.id().kind == namespaceKind && s.action == Uninstall)
	return s.owns(o.id(), live) && !keep(live) && live.GetAnnotations()[shippedAnnotation] == "" && (!holdsOthers || s.final)
}

func keep(live metav1.Object) bool {
	return strings.EqualFold(strings.TrimSpace(live.GetAnnotations()[kube.ResourcePolicyAnno]), kube.KeepPolicy)
}

func (s *session) deleteOwned(o *object) error {
	if o.id().kind == crdKind && s.final {
		if shared, err := s.shippedByAnother(o.GetName()); shared || err != nil {
			return err
		}
	}
	return s.deleteIf(o, func(live *unstructured.Unstructured) bool { return s.removable(o, live) })
}

// deleteIf deletes the very object that allowed looked at, and no successor.
func (s *session) deleteIf(o *object, allowed func(*unstructured.Unstructured) bool) error {
	live, err := s.live(s.ctx, o)
	if err != nil || live == nil || !allowed(live) {
		return err
	}
	options := metav1.NewPreconditionDeleteOptions(string(live.GetUID()))
	options.PropagationPolicy = new(metav1.DeletePropagationBackground)
	err = s.api(o).Delete(s.ctx, o.GetName(), *options)
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	s.deleted[o.id()] = live.GetUID()
	return requestError(err, "deleting %s", o.id())
}
