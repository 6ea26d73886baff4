package helmreleases

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Store has the watched HelmReleases of one API, as objects and as Defs.
type Store[T Object, L runtime.Object] struct {
	Reader[T, L]
	watch   *cluster.Watch[*object]
	written *ownWrites
	// vanished has the HelmReleases that went without waiting for the finalizer.
	vanished sync.Map // model.Ref -> *object
}

// helmRelease is a HelmRelease of any API.
type helmRelease interface {
	runtime.Object
	metav1.Object
}

// object is one version of a HelmRelease with its Def, which is thus made only once.
type object struct {
	helmRelease
	def *model.Def
}

func (o *object) defOrNil() *model.Def {
	if o == nil {
		return nil
	}
	return o.def
}

// NewStore adds the watch on the HelmReleases of a namespace, or with "" of all, to the watches,
// which must not have started. trim drops from an object what is not worth keeping.
func NewStore[T Object, L runtime.Object](reader Reader[T, L], watches *cluster.Watches, namespace string, trim func(T)) *Store[T, L] {
	s := &Store[T, L]{Reader: reader, written: newOwnWrites()}
	s.watch = cluster.NewConvertingWatch(Resource, reader.Kind.New(), reader.Kind.watcher(watches.Clients(), namespace), "", func(hr T) *object {
		delete(hr.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
		trim(hr)
		return &object{hr, reader.DefOf(hr)}
	})
	s.watch.OnChange(func(_, after *object) {
		if after != nil {
			s.dropSeenWrite(after.def.Ref)
		}
	})
	s.watch.OnChange(s.noteIfVanished)
	watches.Require(s.watch)
	return s
}

// Cached returns the watch's copy, or nil.
func (s *Store[T, L]) Cached(ref model.Ref) *model.Def {
	return s.watched(ref).defOrNil()
}

// List returns the watch's copies.
func (s *Store[T, L]) List() []*model.Def { return defsOf(s.watch.List()) }

// Index adds an index to the watch. Call it before the watch starts.
func (s *Store[T, L]) Index(name string, values func(*model.Def) []string) {
	s.watch.Index(name, func(o *object) []string { return values(o.def) })
}

// ByIndex returns the copies that an index files under value.
func (s *Store[T, L]) ByIndex(name, value string) []*model.Def {
	return defsOf(s.watch.ByIndex(name, value))
}

func defsOf(objects []*object) []*model.Def {
	defs := make([]*model.Def, len(objects))
	for i, each := range objects {
		defs[i] = each.def
	}
	return defs
}

// OnChange calls fn for each change that the watch sees. before is nil for a new
// HelmRelease, and after for one that is gone. Call it before the watch starts.
func (s *Store[T, L]) OnChange(fn func(before, after *model.Def)) {
	s.watch.OnChange(func(before, after *object) { fn(before.defOrNil(), after.defOrNil()) })
}

// Newest returns the later of the watch's copy and the result of the operator's last
// write, or nil if the watch has none. It makes no request.
func (s *Store[T, L]) Newest(ref model.Ref) *model.Def {
	newest, _ := s.newest(ref)
	return newest.defOrNil()
}

func (s *Store[T, L]) newest(ref model.Ref) (_ *object, certain bool) {
	return s.written.newest(ref, s.watched)
}

func (s *Store[T, L]) watched(ref model.Ref) *object { return s.watch.Get(ref.Namespace, ref.Name) }

// dropSeenWrite drops the result of the last write if the watch has caught up with it.
func (s *Store[T, L]) dropSeenWrite(ref model.Ref) { s.newest(ref) }

// Object returns the watch's copy of the whole object, or nil. It must not be changed.
func (s *Store[T, L]) Object(ref model.Ref) (none T) {
	if cached := s.watched(ref); cached != nil {
		return cached.helmRelease.(T)
	}
	return none
}

// Current returns the object for a pass, and its Def. Both are nil if it is gone. It makes
// a request only after a write whose result is unknown, or after Distrust.
func (s *Store[T, L]) Current(ctx context.Context, ref model.Ref) (none T, _ *model.Def, _ error) {
	current, certain := s.newest(ref)
	if current == nil {
		return none, nil, nil
	}
	if certain {
		return current.helmRelease.(T), current.def, nil
	}
	hr, err := s.Kind.Find(ctx, s.Clients, ref.Key())
	if hr == none {
		return none, nil, err
	}
	s.Wrote(ref, hr)
	return hr, s.DefOf(hr), nil
}

// Wrote takes the API server's answer to a write, or nil if there was none.
func (s *Store[T, L]) Wrote(ref model.Ref, result T) {
	var none T
	if result == none {
		s.written.record(ref, nil)
		return
	}
	result.SetManagedFields(nil) // They are larger than all the rest.
	s.written.record(ref, &object{result, s.DefOf(result)})
	// The watch may have been quicker than the answer.
	s.dropSeenWrite(ref)
}

// Distrust has the next pass read the HelmRelease from the API server.
func (s *Store[T, L]) Distrust(ref model.Ref) { s.written.record(ref, nil) }

// Forget drops what is remembered of a HelmRelease that this operator no longer acts on.
func (s *Store[T, L]) Forget(ref model.Ref) { s.written.forget(ref) }
