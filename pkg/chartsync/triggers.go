package chartsync

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	inputs "github.com/helmoperator/helm-operator/internal/source"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// A topic names something that a pass has read. When it changes, the
// HelmReleases that read it are queued. A chart source's topic is its ID,
// and that of a Secret or ConfigMap is its inputs.Object as text.
func leaseTopic(name string) string                    { return "lease " + name }
func recordsTopic(release types.NamespacedName) string { return "records " + release.String() }
func helmReleaseTopic(key types.NamespacedName) string { return "helmrelease " + key.String() }

// subscribe turns the watches' events into work.
func (l *Loop) subscribe() {
	l.watches.HelmReleases.Index(sourceIndex, func(hr *v1.HelmRelease) []string {
		if key, err := l.policy.SourceKey(hr); err == nil && key.Contested {
			return []string{key.Lease}
		}
		return nil
	})
	l.indexDependants()
	l.watches.HelmReleases.OnChange(l.helmReleaseChanged)
	l.subscribeToCRDs()
	l.watches.Leases.OnChange(l.leaseChanged)
	l.watches.Secrets.OnChange(func(before, after *cluster.Metadata) {
		if owner, ok := release.OfRecord(cmp.Or(after, before)); ok {
			l.echo(recordsTopic(owner))
		}
	})
	for kind, watch := range map[string]*cluster.Watch[*cluster.Metadata]{inputs.Secret: l.watches.Secrets, inputs.ConfigMap: l.watches.ConfigMaps} {
		watch.OnChange(func(before, after *cluster.Metadata) {
			changed := cmp.Or(after, before)
			l.notify(inputs.Object{Kind: kind, Namespace: changed.Namespace, Name: changed.Name}.String())
		})
	}
}

func (l *Loop) leaseChanged(before, after *claims.Lease) {
	l.echo(leaseTopic(cmp.Or(after, before).Name))
	if after == nil || l.election == nil {
		return
	}
	if after.Name == l.relayLease() {
		l.receiveRelayed(after)
	}
	// A write of ours may show only after its HelmRelease has left.
	if holder := l.claimCache.HelmRelease(claims.HolderOf(after)); holder != nil && !l.mine(holder) && claims.ShardOf(after) == l.shard {
		l.enqueue(holder.Key(), urgent, 0)
	}
}

func (l *Loop) helmReleaseChanged(before, after *v1.HelmRelease) {
	key := cmp.Or(after, before).Key()
	if after != nil {
		l.tracker.requestedAt(after)
	}
	// The operator's own status writes must not queue it: a failure would then
	// be retried without pause.
	ownWork := before == nil || after == nil || requestOf(before) != requestOf(after) ||
		!slices.Equal(before.Finalizers, after.Finalizers) || l.mine(before) != l.mine(after) ||
		before.Annotations[v1.ApproveAnnotation] != after.Annotations[v1.ApproveAnnotation]
	if ownWork {
		l.poke(key)
	}
	if ownWork || standingOf(before) != standingOf(after) {
		l.notify(helmReleaseTopic(key))
	}
}

// standing is the part of a status that others' claims and gates depend on.
type standing struct {
	generation int64
	installed  types.NamespacedName
	refused    bool
	// notReady and revision tell dependants of a release's progress.
	notReady, revision string
}

func standingOf(hr *v1.HelmRelease) standing {
	installed, _ := hr.InstalledRelease()
	return standing{hr.Status.ObservedGeneration, installed, refused(hr), notReady(hr), hr.Status.Revision}
}

// notify queues the HelmReleases that have read the topic.
func (l *Loop) notify(topic string) {
	for _, key := range l.tracker.readersOf(topic) {
		l.poke(key)
	}
}

// echo is notify for what the operator writes itself. A HelmRelease that is
// failing keeps to its back-off, or each failed pass would set off the next.
func (l *Loop) echo(topic string) {
	for _, key := range l.tracker.readersOf(topic) {
		var delay time.Duration
		if failures := l.queue.NumRequeues(key); failures > 0 {
			delay = min(firstErrorPause<<min(failures, 16), longestErrorPause)
		}
		l.enqueue(key, urgent, delay)
	}
}

// poke queues a HelmRelease ahead of the ticker's, and has a pass that is under
// way check whether it is out of date.
func (l *Loop) poke(key types.NamespacedName) {
	l.tracker.changed(key)
	l.enqueue(key, urgent, 0)
	l.tracker.signal(key)
}
