package fluxv1

import (
	"context"

	"github.com/go-kit/log"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// eventsRemembered bounds the recent Events that a repeat is merged into.
const eventsRemembered = 256

// Options configure an Adapter.
type Options struct {
	// Namespace limits the watch; "" means all.
	Namespace string
	// Shard selects the HelmReleases that this operator acts on. The others are watched
	// too, but without their inline values.
	Shard  labels.Selector
	Logger log.Logger
	Clock  clock.PassiveClock
}

// Adapter gives the loop the HelmReleases as Defs, and writes to them on its behalf.
type Adapter struct {
	Reader
	watch   *cluster.Watch[*object]
	written *ownWrites
	writer  *Writer
}

// object is one version of a HelmRelease with its Def, which is thus made only once.
type object struct {
	*v1.HelmRelease
	def *model.Def
}

func newObject(hr *v1.HelmRelease) *object { return &object{hr, DefOf(hr)} }

func (o *object) defOrNil() *model.Def {
	if o == nil {
		return nil
	}
	return o.def
}

// NewAdapter adds the watch on HelmReleases to the watches, which must not have started.
func NewAdapter(clients *cluster.Clients, watches *cluster.Watches, options Options) *Adapter {
	a := &Adapter{Reader: Reader{clients}, written: newOwnWrites()}
	a.writer = &Writer{Clients: clients, Logger: options.Logger, Clock: options.Clock, Wrote: a.written.record}
	a.watch = cluster.NewConvertingWatch(resource, &v1.HelmRelease{}, HelmReleases(watches.Clients(), options.Namespace), "",
		func(hr *v1.HelmRelease) *object {
			delete(hr.Annotations, corev1.LastAppliedConfigAnnotation)
			if !options.Shard.Matches(labels.Set(hr.Labels)) {
				hr.Spec.Values = nil
			}
			return newObject(hr)
		})
	watches.Require(a.watch)
	return a
}

// StartEvents starts to send Events. Call it before the first Begin.
func (a *Adapter) StartEvents() (stop func()) {
	events := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{LRUCacheSize: eventsRemembered, SpamKeyFunc: spamKey}))
	events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: a.Clients.Core.CoreV1().Events("")})
	a.writer.Events = events.NewRecorder(scheme, corev1.EventSource{Component: "helm-operator"})
	return events.Shutdown
}

// spamKey gives each reason of a HelmRelease's Events a rate limit of its own. Otherwise
// a run of failures would silence the one warning that data was kept or restored.
func spamKey(event *corev1.Event) string { return string(event.InvolvedObject.UID) + event.Reason }

// Cached returns the watch's copy, or nil.
func (a *Adapter) Cached(ref model.Ref) *model.Def {
	return a.watch.Get(ref.Namespace, ref.Name).defOrNil()
}

// List returns the watch's copies.
func (a *Adapter) List() []*model.Def { return defsOf(a.watch.List()) }

// Index adds an index to the watch. Call it before the watch starts.
func (a *Adapter) Index(name string, values func(*model.Def) []string) {
	a.watch.Index(name, func(o *object) []string { return values(o.def) })
}

// ByIndex returns the copies that an index files under value.
func (a *Adapter) ByIndex(name, value string) []*model.Def {
	return defsOf(a.watch.ByIndex(name, value))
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
func (a *Adapter) OnChange(fn func(before, after *model.Def)) {
	a.watch.OnChange(func(before, after *object) { fn(before.defOrNil(), after.defOrNil()) })
}

// Newest returns the later of the watch's copy and the result of the operator's last
// write, or nil if the watch has none. It makes no request.
func (a *Adapter) Newest(ref model.Ref) *model.Def {
	newest, _ := a.newest(ref)
	return newest.defOrNil()
}

func (a *Adapter) newest(ref model.Ref) (_ *object, certain bool) {
	return a.written.newest(ref, a.watch.Get(ref.Namespace, ref.Name))
}

// Begin returns the Def for a pass, and the Report that takes its outcome. Both are nil
// if the HelmRelease is gone. It makes a request only after a write whose result is
// unknown, or after Distrust.
func (a *Adapter) Begin(ctx context.Context, ref model.Ref) (*model.Def, *Report, error) {
	current, certain := a.newest(ref)
	if current == nil {
		return nil, nil, nil
	}
	if certain {
		return current.def, a.writer.Begin(current.HelmRelease), nil
	}
	hr, err := Find(ctx, a.Clients, ref.Key())
	if hr == nil {
		return nil, nil, err
	}
	a.written.record(ref, hr)
	return DefOf(hr), a.writer.Begin(hr), nil
}

// Distrust has the next Begin read the HelmRelease from the API server.
func (a *Adapter) Distrust(ref model.Ref) { a.written.record(ref, nil) }

// Forget drops what is remembered of a HelmRelease that this operator no longer acts on.
func (a *Adapter) Forget(ref model.Ref) { a.written.forget(ref) }
