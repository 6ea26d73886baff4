package fluxv1

import (
	"context"

	"github.com/go-kit/log"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/api/helmreleases"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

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
	*helmreleases.Store[*v1.HelmRelease, *v1.HelmReleaseList]
	writer *Writer
}

// NewAdapter adds the watch on HelmReleases to the watches, which must not have started.
func NewAdapter(clients *cluster.Clients, watches *cluster.Watches, options Options) *Adapter {
	store := helmreleases.NewStore(NewReader(clients), watches, options.Namespace, func(hr *v1.HelmRelease) {
		if !options.Shard.Matches(labels.Set(hr.Labels)) {
			hr.Spec.Values = nil
		}
	})
	return &Adapter{store, &Writer{Clients: clients, Logger: options.Logger, Clock: options.Clock, Wrote: store.Wrote}}
}

// StartEvents starts to send Events. Call it before the first Begin.
func (a *Adapter) StartEvents() (stop func()) {
	a.writer.Events, stop = a.StartRecorder("helm-operator")
	return stop
}

// Begin returns the Def for a pass, and the Report that takes its outcome. Both are nil
// if the HelmRelease is gone.
func (a *Adapter) Begin(ctx context.Context, ref model.Ref) (*model.Def, *Report, error) {
	hr, def, err := a.Current(ctx, ref)
	if hr == nil {
		return nil, nil, err
	}
	return def, a.writer.Begin(hr), nil
}

// BeginVanished is Begin for the last copy of a HelmRelease that went without waiting for the finalizer.
func (a *Adapter) BeginVanished(ref model.Ref) (*model.Def, *Report) {
	hr, def := a.Vanished(ref)
	if hr == nil {
		return nil, nil
	}
	return def, a.writer.Begin(hr)
}

// Decode is the function of the same name.
func (*Adapter) Decode(object []byte, namespace string) (*model.Def, error) {
	return Decode(object, namespace)
}
