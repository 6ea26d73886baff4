package chartsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

// remover uninstalls or leaves behind a release that is no longer wanted: that of a
// deleted HelmRelease (this file), and the old release of a move (move.go).
type remover struct {
	api          *apis
	accounts     *cluster.Accounts
	clusters     *clusters
	claims       *claims.Manager
	managed      *managedReleases
	dependencies *dependencyChecker
	observers    observers
	metrics      recorder
	// finalized has the UID of each HelmRelease whose teardown is complete. The watch may
	// show the object for a moment longer, and the answer to the write that ended it has
	// no newer resourceVersion by which to tell.
	finalized table[types.UID]
}

// finalize tears a deleted HelmRelease down. The claims go after the release, so that
// the next holder never meets it, and the finalizer goes last.
func (r *remover) finalize(ctx context.Context, p *pass) error {
	ref := p.def.Ref
	p.finalized = r.finalized.get(ref) == p.def.UID
	if p.finalized {
		return nil
	}
	r.managed.dropClone(ref)
	r.clusters.ignoreDrift(ref)
	r.clusters.ignoreHealth(ref)
	// Without the finalizer, the release and its CRDs may be another HelmRelease's by now.
	if p.def.HasFinalizer {
		hold, err := r.tearDown(ctx, p)
		if err != nil || hold.Holds() {
			p.outcome.Hold = hold
			return err
		}
		if err := p.report.DeleteChartObject(ctx); err != nil {
			return err
		}
	}
	p.claimed = model.ReleaseID{}
	r.managed.clear(ref)
	if err := r.claims.ReleaseExcept(ctx, ref); err != nil {
		return err
	}
	if err := r.api.SetFinalizer(ctx, p.def, false); err != nil {
		return err
	}
	p.finalized = true
	r.finalized.set(ref, p.def.UID)
	return nil
}

func (r *remover) tearDown(ctx context.Context, p *pass) (model.GateVerdict, error) {
	hold, err := r.applyDeletionPolicy(ctx, p)
	if err != nil {
		return model.GateVerdict{}, &failure{reason: model.ReasonUninstallFailed,
			err: fmt.Errorf("%w (will retry; to leave the release in place instead, set %s)", err, p.def.HowToOrphan())}
	}
	if owner := crdOwner(r.claims, p); !hold.Holds() && !owner.IsZero() && p.cluster != nil {
		return model.GateVerdict{}, p.cluster.bindings.GiveUp(ctx, owner.Key())
	}
	return hold, nil
}

func (r *remover) applyDeletionPolicy(ctx context.Context, p *pass) (hold model.GateVerdict, err error) {
	target := p.def.Installed
	if target.IsZero() {
		target = p.def.Release
	}
	if p.def.DeletionPolicy == model.DeletionOrphan || !storage.ValidName(target.Name) {
		return hold, nil
	}
	// Deleting the CRD deletes every HelmRelease, and nobody means that as an
	// order to uninstall every application.
	terminating, err := r.api.adapters[p.def.Ref.API].CRDTerminating(ctx)
	if terminating {
		warnOrphaned(p, fmt.Sprintf("release %s was left in place, because the HelmRelease CRD is being deleted", target))
	}
	if terminating || err != nil {
		return hold, err
	}
	why, err := r.whyOutOfReach(ctx, p)
	if why != "" {
		warnOrphaned(p, fmt.Sprintf("release %s was left in place, because %s", cmp.Or(p.elsewhere, target), why))
	}
	if why != "" || err != nil {
		return hold, err
	}
	if p.def.PartlyRead {
		return hold, errors.New(p.def.Invalid.Message)
	}
	hold = r.dependencies.mayUninstall(p)
	if hold.Holds() {
		return hold, nil
	}
	err = r.uninstall(ctx, p, target)
	if apierrors.IsForbidden(err) && p.cluster.id == "" && r.accounts.For(p.def) != r.accounts.Operator {
		return hold, r.orphanIfNamespaceEnds(ctx, p, target, err)
	}
	return hold, err
}

// whyOutOfReach says why the uninstall is to be skipped, or returns "". It fails for a cluster
// that may yet answer.
func (r *remover) whyOutOfReach(ctx context.Context, p *pass) (string, error) {
	def := p.def
	switch {
	case errors.Is(p.unreachable, cluster.ErrNoKubeConfig):
		return fmt.Sprintf("Secret %s/%s, which had the kubeconfig of its cluster, does not exist", def.Ref.Namespace, def.KubeConfig.Secret), nil
	case p.unreachable != nil:
		return "", p.unreachable
	case !p.elsewhere.IsZero():
		return fmt.Sprintf("it is in %s, and the HelmRelease now leads to %s", clusterName(p.elsewhere.Cluster), clusterName(p.cluster.id)), nil
	}
	account := r.accounts.AccountOf(def)
	if !def.OrphansWithoutAccount || def.KubeConfig != nil || account.Name == "" {
		return "", nil
	}
	_, err := r.accounts.Operator.Core.CoreV1().ServiceAccounts(account.Namespace).Get(ctx, account.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return fmt.Sprintf("ServiceAccount %s, which would uninstall it, does not exist", account), nil
	case apierrors.IsForbidden(err):
		// An operator that may not read accounts takes it to be there.
		return "", nil
	}
	return "", cluster.ReadError(err, "reading ServiceAccount %s", account)
}

// orphanIfNamespaceEnds is for an uninstall that the release's account was refused. If
// the deletion of its namespace has taken its rights, nobody could grant them again, and
// the finalizer would keep the namespace for ever.
func (r *remover) orphanIfNamespaceEnds(ctx context.Context, p *pass, target model.ReleaseID, refusal error) error {
	namespace := p.def.Ref.Namespace
	if ending, err := r.accounts.Operator.NamespaceEnding(ctx, namespace); !ending {
		return errors.Join(refusal, err)
	}
	warnOrphaned(p, fmt.Sprintf("release %s was left in place, because the rights of its account went with namespace %s", target, namespace))
	return nil
}

// uninstall removes a release if it is this HelmRelease's. If the status names it but
// Helm's record does not, Remove leaves it alone and says why.
func (r *remover) uninstall(ctx context.Context, p *pass, target model.ReleaseID) error {
	owner, err := p.cluster.releases.OwnerOf(ctx, p.def, target)
	owned := owner.IsRef(p.def.Ref)
	if err != nil || (!owned && target != p.def.Installed) {
		return err
	}
	if owned {
		if err := r.claims.AcquireToRemove(ctx, p.def, target); err != nil {
			return err
		}
		if err := p.report.Uninstalling(ctx, target); err != nil {
			return err
		}
	}
	removal, err := p.cluster.releases.Remove(ctx, p.def, target, r.observers.of(p, target))
	if err != nil {
		return err
	}
	if owned {
		p.cluster.releases.Forget(target)
		r.metrics.Forget(target)
	}
	if removal.Warning != "" {
		warnOrphaned(p, removal.Warning)
	} else if removal.Uninstalled {
		p.report.Event(model.Event{Reason: model.EventSynced, Message: fmt.Sprintf("release %s was uninstalled", target)})
	}
	return nil
}

func warnOrphaned(p *pass, message string) {
	p.report.Event(model.Event{Warning: true, Reason: model.EventOrphaned, Message: message})
}
