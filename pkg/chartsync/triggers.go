package chartsync

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	"github.com/helmoperator/helm-operator/internal/source"
)

// triggers turns changes in the cluster, and in chart sources, into passes.
type triggers struct {
	scope         scope
	queue         *queue
	subscriptions *subscriptions
	requests      *firstSeen[userRequest]
	convergence   *convergence
	running       *runningPasses
	stages        stageFinder
}

// listen adds the handlers to the watches, which must not have started.
func (t *triggers) listen(helmReleases watchedHelmReleases, watches *cluster.Watches) {
	helmReleases.OnChange(t.helmReleaseChanged)
	t.listenToReleases("", watches)
	watches.Leases.OnChange(func(before, after *claims.Lease) {
		t.ownWriteSeen(leaseInput(cmp.Or(after, before).Name))
	})
	for kind, watch := range map[string]*cluster.Watch[*cluster.Metadata]{source.Secret: watches.Secrets, source.ConfigMap: watches.ConfigMaps} {
		watch.OnChange(func(before, after *cluster.Metadata) {
			changed := cmp.Or(after, before)
			t.inputChanged(objectInput(source.Object{Kind: kind, Namespace: changed.Namespace, Name: changed.Name}))
		})
	}
}

// listenToReleases is the part of listen that each cluster with releases needs.
func (t *triggers) listenToReleases(clusterID string, watches *cluster.Watches) {
	watches.CRDs.OnChange(t.crdChanged)
	watches.Secrets.OnChange(func(before, after *cluster.Metadata) {
		if owner, ok := storage.OfRecord(cmp.Or(after, before)); ok {
			t.ownWriteSeen(recordsInput(model.ReleaseID{Cluster: clusterID, Namespace: owner.Namespace, Name: owner.Name}))
		}
	})
}

func (t *triggers) helmReleaseChanged(before, after *model.Def) {
	ref := cmp.Or(after, before).Ref
	if after != nil {
		// The time is that of the edit, however long the pass has to wait for a worker.
		t.requests.since(ref, userRequestOf(after))
	}
	// A write of the status must not queue the HelmRelease, or a failure would be retried
	// without a pause.
	needsPass := before == nil || after == nil || userRequestOf(before) != userRequestOf(after) ||
		!slices.Equal(before.Finalizers, after.Finalizers) || t.scope.includes(before) != t.scope.includes(after) ||
		!sameGates(before, after)
	if needsPass {
		t.requeue(ref, newSpec)
	}
	t.stagesChanged(before, after)
	if needsPass || sharedStatusOf(before) != sharedStatusOf(after) {
		t.inputChanged(helmReleaseInput(ref))
	}
	t.ownWriteSeen(wholeHelmReleaseInput(ref))
}

// stageFinder is what the triggers ask of a stageIndex.
type stageFinder interface {
	isEarlierStage(*model.Def) bool
	members(model.EarlierStage) []*model.Def
}

// stagesChanged is for a change in which HelmReleases are of a stage. The members of one have their health followed.
func (t *triggers) stagesChanged(before, after *model.Def) {
	if before == nil || after == nil || !maps.Equal(before.Labels, after.Labels) {
		t.inputChanged(labelsInput(cmp.Or(after, before).Ref.Namespace))
	}
	if before != nil && after != nil && !maps.Equal(before.Labels, after.Labels) && t.stages.isEarlierStage(before) != t.stages.isEarlierStage(after) {
		t.queue.addUrgentAfterBackoff(after.Ref)
	}
	if after == nil || (before != nil && slices.EqualFunc(before.EarlierStages, after.EarlierStages, model.EarlierStage.Equal)) {
		return
	}
	for _, stage := range after.EarlierStages {
		for _, member := range t.stages.members(stage) {
			if t.scope.includes(member) && member.Reported.Health.Status == "" {
				t.queue.addUrgentAfterBackoff(member.Ref)
			}
		}
	}
}

// sameGates compares what an API may take from annotations, whose edits make no new generation.
func sameGates(a, b *model.Def) bool {
	return a.ApprovedPlan == b.ApprovedPlan && a.ManualApproval == b.ManualApproval && slices.Equal(a.Windows, b.Windows) && ptr.Equal(a.Invalid, b.Invalid) &&
		slices.Equal(a.DependsOn, b.DependsOn) && slices.EqualFunc(a.EarlierStages, b.EarlierStages, model.EarlierStage.Equal) &&
		ptr.Equal(a.WatchHealth, b.WatchHealth) && a.Upgrade.RecreateImmutable == b.Upgrade.RecreateImmutable
}

// sharedStatus is the part of a status on which the claims and gates of other
// HelmReleases depend.
type sharedStatus struct {
	observedGeneration    int64
	installed             model.ReleaseID
	refused               bool
	whyNotReady, revision string
	health                model.Health
}

func sharedStatusOf(def *model.Def) sharedStatus {
	return sharedStatus{def.Reported.ObservedGeneration, def.Installed, claims.WasRefused(def), gate.WhyNotReady(def), def.Reported.Revision, def.Reported.Health}
}

func (t *triggers) crdChanged(before, after *cluster.Metadata) {
	if !crdOwnerChanged(before, after) {
		return
	}
	if before != nil {
		t.ownWriteSeen(crdInput(before.Name))
	}
	if after != nil {
		t.ownWriteSeen(ownedCRDsInput(crds.OwnerOf(after)))
	}
}

// inputChanged requeues the HelmReleases that have read the input.
func (t *triggers) inputChanged(changed input) {
	for _, ref := range t.subscriptions.of(changed) {
		t.requeue(ref, newInput)
	}
}

// chartChanged is inputChanged for a chart source. A commit reaches all charts of its repository.
// Those that it has probably left alone get only a routine check, so that they hold up no other.
func (t *triggers) chartChanged(sourceID string, isLikely bool) {
	cause := routine
	if isLikely {
		cause = newInput
	}
	for _, ref := range t.subscriptions.of(chartInput(sourceID)) {
		t.requeue(ref, cause)
	}
}

// ownWriteSeen is inputChanged for the kinds of object that passes write themselves. It
// interrupts no pass. A HelmRelease that is failing keeps its back-off, or the writes of
// each failed pass would set off the next.
func (t *triggers) ownWriteSeen(changed input) {
	for _, ref := range t.subscriptions.of(changed) {
		t.queue.addUrgentAfterBackoff(ref)
	}
}

// requeue queues a HelmRelease after a change. If a pass over it is under way, that one
// checks whether it is out of date.
func (t *triggers) requeue(ref model.Ref, cause int) {
	t.convergence.changed(ref)
	t.queue.add(ref, cause, 0)
	t.running.recheck(ref)
}
