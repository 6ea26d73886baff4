package release

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/helm/readiness"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
)

// liveExecutor does an attempt's steps in the cluster. Those that write Helm's records are in
// records.go, and the one for crds/ is in crdsfolders.go.
type liveExecutor struct {
	attempt *attempt
	writer  *writer
	// deleter exists once the revision is recorded.
	deleter *deleter
	// labels go on the new revision.
	labels storage.Labels
	// resumed is set if the attempt repeats one that was interrupted by no fault of its own.
	resumed bool
	// unapproved is set for an install or upgrade that may destroy no data.
	unapproved bool

	// absent holds the objects that were found not to exist, which spares a second read.
	absent sets.Set[manifest.ID]
	// foundInPlace holds those that exist although no earlier revision has made them.
	foundInPlace sets.Set[manifest.ID]
	// madeBefore has a key for each of the other new objects. The value is its UID if an earlier attempt has made it.
	madeBefore map[manifest.ID]types.UID
	// inherits is set if one was found to exist that the HelmRelease did not make.
	inherits bool
	applied  applied
	// recorded is set once the revision is stored, and completed once only its record is left to write.
	recorded, completed bool
}

func (a *attempt) newLiveExecutor(labels storage.Labels) *liveExecutor {
	latest := a.op.store.History.Latest()
	return &liveExecutor{
		attempt: a, writer: a.op.newWriter(), labels: labels,
		absent: sets.New[manifest.ID](), foundInPlace: sets.New[manifest.ID](), madeBefore: map[manifest.ID]types.UID{},
		resumed: latest.Outcome == storage.Interrupted && !latest.Superseded && latest.Digest == labels.Digest,
	}
}

func (x *liveExecutor) awaitInterruptedHooks(ctx context.Context) error {
	if !x.resumed {
		return nil
	}
	return x.attempt.op.awaitRunningHooks(ctx)
}

func (x *liveExecutor) claimObjects(ctx context.Context) error {
	wanted := x.attempt.objects
	if err := x.checkFree(ctx, manifest.Filter(wanted, x.attempt.op.isNew)); err != nil {
		return err
	}
	return x.bindCRDs(ctx, wanted, nil)
}

// bindCRDs binds the CRDs among a manifest's objects, and any others given. It first checks
// the manifest's other objects: a release that would lose one of those must not take CRDs.
func (x *liveExecutor) bindCRDs(ctx context.Context, wanted []*manifest.Object, others []*crds.Binding) error {
	unbound := x.writer.binder.Unbound(append(crds.Templated(wanted...), others...))
	if len(unbound) == 0 {
		return nil
	}
	if err := x.checkFree(ctx, wanted); err != nil {
		return err
	}
	return x.writer.binder.Bind(ctx, unbound)
}

// checkFree fails on the first object that is someone else's, and fills absent, foundInPlace, madeBefore and inherits.
// It passes over CRDs: who may have one of those is for the binder to say.
func (x *liveExecutor) checkFree(ctx context.Context, wanted []*manifest.Object) error {
	op := x.attempt.op
	for _, o := range wanted {
		if o.Is(manifest.CRD) || x.absent.Has(o.ID()) {
			continue
		}
		live, err := x.getUnlessKnownAbsent(ctx, o)
		if err != nil {
			return err
		}
		if live == nil {
			x.absent.Insert(o.ID())
			x.noteIfNew(o, nil)
			continue
		}
		conflict, err := op.conflictOver(ctx, o.ID(), live)
		if err != nil {
			return err
		}
		if conflict != nil {
			return conflict
		}
		x.noteIfNew(o, live)
		x.inherits = x.inherits || op.rules.IsInherited(live)
	}
	return nil
}

// getUnlessKnownAbsent answers as a read would have at some moment since the pass began. A later
// attempt of the same pass always reads, since the earlier may have had others create objects.
func (x *liveExecutor) getUnlessKnownAbsent(ctx context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	r := x.attempt.run
	began := r.request.Began
	if r.mayUseNames() && r.lastAttempt == nil && !began.IsZero() && r.manager.names.WasAbsent(o.Resource.Resource, cache.MetaObjectToName(o), began) {
		return nil, nil
	}
	return x.attempt.op.objects.Get(ctx, o)
}

func (x *liveExecutor) runHooks(ctx context.Context, event hooks.Event) error {
	op, release := x.attempt.op, x.attempt.release
	if op.options.DisableHooks {
		return nil
	}
	record := func(ctx context.Context) error { return op.store.Update(ctx, release, &x.labels) }
	return hookCluster{op: op, writer: x.writer, deleter: x.deleter, resumed: x.resumed}.run(ctx, release.Hooks, event, record)
}

func (x *liveExecutor) apply(ctx context.Context) (err error) {
	op := x.attempt.op
	applier := applier{writer: recreatingWriter{x.writer, x.deleter}, conflictOver: op.conflictOver, absent: x.absent, skipsOthers: op.action == model.Rollback}
	x.applied, err = applier.apply(ctx, x.attempt.objects)
	if err != nil {
		return err
	}
	return x.writer.newCRDs.AwaitAll(ctx)
}

// prune does not fail on a refused deletion, just as Helm 3 does not. The object becomes a leftover.
func (x *liveExecutor) prune(ctx context.Context) error {
	refused, err := x.deleter.prune(ctx, x.applied.all)
	if err == nil {
		x.labels.Leftovers = storage.EncodeLeftovers(refused)
	}
	return err
}

func (x *liveExecutor) awaitReady(ctx context.Context) error {
	op := x.attempt.op
	if op.action == model.Rollback && op.def.Rollback.RecreatePods {
		op.recreatePods(ctx, x.applied.updated)
	}
	if !op.options.Wait {
		return nil
	}
	health, err := op.healthChecks()
	if err != nil {
		return err
	}
	waiter, check := op.waiter(), readiness.Legacy(op.clients)
	switch {
	case op.def.WaitStrategy == model.WaitKStatus:
		check = waiter.KStatus(op.options.WaitForJobs, health)
	case op.options.WaitForJobs:
		check = waiter.WithJobs(check)
	}
	return waiter.Ready(ctx, x.applied.all, check, op.timeout)
}

// deleteCreated follows a failure, and deletes the manifest's objects that the attempt has
// created, if the Def says so. As under Helm, a rollback does that only if it could not apply them.
func (x *liveExecutor) deleteCreated(ctx context.Context, failedStep string, failure error) {
	op := x.attempt.op
	if !op.options.CleanupOnFail || isInterruption(ctx, failure) || (op.action == model.Rollback && failedStep != applyStep) {
		return
	}
	for _, o := range slices.Backward(x.applied.created) {
		if op.manager.options.ProtectData && isOfDataKind(o) {
			x.deleter.kept[o.ID()] = protectedReason
			continue
		}
		err := x.deleter.deleteIf(ctx, o, func(live *unstructured.Unstructured) (bool, error) {
			return live.GetUID() == o.GetUID() && x.deleter.rules.Allows(o.ID(), live), nil
		})
		if err != nil {
			op.warn(ctx, EventPruneRefused, "the failed %s has created %s, which could not be deleted: %v", op.action, o.ID(), err)
		}
	}
}

// execute runs an attempt's steps, and records a failure among them. A failure that the record
// holds is no error: the next decision deals with it.
func (x *liveExecutor) execute(ctx context.Context, steps []step) error {
	r, op := x.attempt.run, x.attempt.op
	defer x.writer.close()
	started := r.now()
	failedStep, err := runSteps(ctx, op.logger, steps)
	var recordErr error
	if x.recorded {
		// If only the last write failed, it may still have been made. The next sync finds out.
		if err != nil && !x.completed {
			recordErr = x.recordFailed(ctx, failedStep, err)
			x.deleteCreated(ctx, failedStep, err)
		}
		x.deleter.warnOfKept(ctx)
	}
	op.warnOfUnknownFields(ctx)
	op.observer.Finished(op.action, r.now().Sub(started), err)
	if !x.recorded {
		return actionError(op.action, err)
	}
	r.mismatch = false
	// The new record has taken over the count of failures.
	r.manager.memorise(r.store.ID, func(m *memory) { m.removed = nil })
	switch {
	case errors.Is(err, worker.ErrInterrupted):
		return err
	case err != nil && (recordErr != nil || r.store.HasLostTrack() || x.completed):
		return actionError(op.action, err)
	case err != nil && x.writer.wroteWebhook && strings.Contains(err.Error(), "failed calling webhook"):
		// The chart's own webhook is not up yet, and after a clean-up it never would be.
		return nil
	case err != nil:
		return r.checkCleanUp(ctx)
	}
	return nil
}
