package fluxv2

import (
	"context"

	"github.com/go-kit/log"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/api/helmreleases"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Options configure an Adapter.
type Options struct {
	Settings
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
	*helmreleases.Store[*HelmRelease, *HelmReleaseList]
	options Options
	events  *eventSender
}

// NewAdapter adds its watches to the others, which must not have started.
func NewAdapter(clients *cluster.Clients, watches *cluster.Watches, options Options) *Adapter {
	store := helmreleases.NewStore(NewReader(clients, options.Settings), watches, options.Namespace, func(hr *HelmRelease) {
		if !options.Shard.Matches(labels.Set(hr.Labels)) {
			hr.Spec.Values = nil
		}
	})
	return &Adapter{Store: store, options: options}
}

// CheckCRD checks that the cluster answers and has Flux's CRD.
func (a *Adapter) CheckCRD(ctx context.Context) error {
	return a.CheckServed(ctx, "the cluster does not serve "+kind.GroupVersion.String()+": install the CRDs of Flux 2.3 or later, or take flux-v2 out of --apis")
}

// Begin returns the Def for a pass, and the Report that takes its outcome. Both are nil
// if the HelmRelease is gone.
func (a *Adapter) Begin(ctx context.Context, ref model.Ref) (*model.Def, *Report, error) {
	hr, def, err := a.Current(ctx, ref)
	if hr == nil {
		return nil, nil, err
	}
	return def, a.newReport(hr, def), nil
}
