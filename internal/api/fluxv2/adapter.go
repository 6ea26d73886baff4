package fluxv2

import (
	"cmp"
	"context"
	"time"

	"github.com/go-kit/log"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/api/helmreleases"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// DefaultControllerNamespace is where Flux is installed by default.
const DefaultControllerNamespace = "flux-system"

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
	// Sources must be set before the first Begin.
	Sources *Sources

	options    Options
	events     *eventSender
	controller *controllerWatch
	onChange   []func(before, after *model.Def)
}

// NewAdapter adds its watches to the others, which must not have started.
func NewAdapter(clients *cluster.Clients, watches *cluster.Watches, options Options) *Adapter {
	store := helmreleases.NewStore(NewReader(clients, options.Settings), watches, options.Namespace, func(hr *HelmRelease) {
		if !options.Shard.Matches(labels.Set(hr.Labels)) {
			hr.Spec.Values = nil
		}
	})
	a := &Adapter{Store: store, options: options}
	a.watchController(watches)
	return a
}

func (a *Adapter) watchController(watches *cluster.Watches) {
	a.controller = &controllerWatch{
		clock: a.options.Clock, logger: a.options.Logger, expiries: map[string]time.Time{}, waiting: sets.New[model.Ref](), resume: a.announce,
		tell: func(hr *HelmRelease, message string) {
			a.events.send(hr, event{Event: model.Event{Reason: EventControllerLeads, Message: message}, local: true})
		},
	}
	namespace := cmp.Or(a.options.ControllerNamespace, DefaultControllerNamespace)
	leases := cluster.NewWatch("leases in namespace "+namespace+", where helm-controller runs (--flux-namespace)", &coordinationv1.Lease{},
		watches.Clients().Core.CoordinationV1().Leases(namespace), "", func(*coordinationv1.Lease) {})
	leases.OnChange(a.controller.leaseChanged)
	watches.Require(leases)
}

// OnChange calls fn for each change of a HelmRelease. One that helm-controller has given up
// is told of as if it were new. Call it before the watches start.
func (a *Adapter) OnChange(fn func(before, after *model.Def)) {
	a.onChange = append(a.onChange, fn)
	a.Store.OnChange(fn)
}

func (a *Adapter) announce(ref model.Ref) {
	if def := a.Cached(ref); def != nil {
		for _, fn := range a.onChange {
			fn(nil, def)
		}
	}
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
	if err := a.mayAct(hr); err != nil {
		return nil, nil, err
	}
	return def, a.newReport(hr, def), nil
}

// mayAct fails for a HelmRelease of this shard while helm-controller leads.
func (a *Adapter) mayAct(hr *HelmRelease) error {
	if !a.options.Shard.Matches(labels.Set(hr.Labels)) {
		return nil
	}
	return a.controller.mayAct(hr)
}

// BeginVanished is Begin for the last copy of a HelmRelease that went without waiting for the
// finalizer. It returns none while helm-controller leads, since that one may have made the HelmChart.
func (a *Adapter) BeginVanished(ref model.Ref) (*model.Def, *Report) {
	hr, def := a.Vanished(ref)
	if hr == nil {
		return nil, nil
	}
	if a.mayAct(hr) != nil {
		a.ForgetVanished(ref)
		return nil, nil
	}
	return def, a.newReport(hr, def)
}
