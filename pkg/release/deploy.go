package release

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

func (r *run) install(ctx context.Context) error {
	if err := r.checkTiller(); err != nil {
		return err
	}
	r.madeFirstRevision = len(r.store.History) == 0
	return r.deploy(ctx, model.Install)
}

func (r *run) upgrade(ctx context.Context) error {
	r.madeFirstRevision = false
	return r.deploy(ctx, model.Upgrade)
}

func (r *run) deploy(ctx context.Context, action model.Action) error {
	if err := r.admit(ctx); err != nil {
		return err
	}
	r.mayCleanUp = false
	labels := r.nextLabels(action)
	labels.SecretPaths, labels.Provenance = r.secretPaths(ctx), r.provenance()
	a := r.newAttempt(action)
	x := a.newLiveExecutor(labels)
	defer func() { r.lastAttempt = a }()
	x.unapproved = r.manager.options.ProtectData && !r.change().Approved()
	return x.execute(ctx, deploySteps(a, x))
}

// nextLabels are those of a new attempt. It carries on the counts of earlier attempts at the same change.
func (r *run) nextLabels(action model.Action) storage.Labels {
	previous := r.store.History.Latest()
	next := storage.Labels{Owner: r.want.owner, Action: action, Digest: r.want.digest, AttemptKey: r.want.attemptKey, Approvals: previous.Approvals}
	if r.def.Test.Enable {
		next.Test = storage.TestDue
	}
	next.Forced = r.want.force
	if r.def.Remediation != nil {
		next.Attempted = action
	}
	if removed := r.removed(); removed != nil && !r.store.History.IsInstalled() {
		previous = *removed
	}
	if previous.AttemptKey == r.want.attemptKey {
		next.Failures, next.InstallFailures, next.Interruptions = previous.Failures, previous.FailuresOf(model.Install), previous.Interruptions
	}
	return next
}

// checkTiller fails if only Helm 2 knows a release of the name.
func (t *target) checkTiller() error {
	if t.store.History.IsInstalled() {
		return nil
	}
	for _, namespace := range t.manager.index.TillerNamespaces(t.release.Name) {
		// A tenant could forge such a record in its own namespace.
		if !t.manager.options.OwnNamespaceOnly || slices.Contains([]string{metav1.NamespaceSystem, t.def.Ref.Namespace, t.release.Namespace}, namespace) {
			return &TillerError{t.release.Name, namespace}
		}
	}
	return nil
}

// checkCleanUp follows a failure. It sets mayCleanUp if an uninstall would delete only
// what this very run has made.
func (r *run) checkCleanUp(ctx context.Context) error {
	if !r.madeFirstRevision || r.def.Remediation != nil {
		return nil
	}
	op := r.newOperation(model.Uninstall)
	if err := op.readPrevious(ctx); err != nil {
		return err
	}
	deletion := objects.Deletion{Rules: op.rules, Purpose: objects.CleanUp}
	for _, o := range op.rules.Previous.All {
		live, err := op.objects.Get(ctx, o)
		if err != nil || (live != nil && deletion.Allows(o.ID(), live) && !r.created.Has(live.GetUID())) {
			return err
		}
	}
	r.mayCleanUp = true
	return nil
}

// cleanUp uninstalls a release whose first revision has failed, or whose Remediation says so.
func (r *run) cleanUp(ctx context.Context) error {
	failed := r.store.History.Latest()
	r.madeFirstRevision, r.mayCleanUp = false, false
	if r.def.KeepsSnapshots {
		if err := r.reportBeforeUninstall(ctx); err != nil {
			return err
		}
	}
	purpose := objects.CleanUp
	if slices.ContainsFunc(r.store.History.Current().Without(failed.Version), storage.Revision.Succeeded) {
		purpose = objects.Uninstall
	}
	if err := r.uninstall(ctx, purpose, true); err != nil && r.store.History.IsInstalled() {
		return actionError(model.Uninstall, fmt.Errorf("%w (after: %s)", err, failed.Cause))
	}
	failed.WrittenAt = r.now()
	r.manager.memorise(r.store.ID, func(m *memory) { m.removed = &failed })
	return nil
}

// reportBeforeUninstall has the status count the failure while its record is still there.
func (r *run) reportBeforeUninstall(ctx context.Context) error {
	snapshot, err := r.snapshot(ctx, r.store.History.Latest())
	if err != nil {
		return err
	}
	snapshot.Status, snapshot.Action, snapshot.Deleted = string(storage.Uninstalled), model.Uninstall, r.now()
	r.uninstalledSnapshot = &snapshot
	return r.starting(ctx, model.Uninstall)
}
