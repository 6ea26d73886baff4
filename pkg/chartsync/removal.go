package chartsync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/status"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// finalize tears a deleted HelmRelease down. The claims go last but for the
// finalizer, so that a successor never meets the old release.
func (p *pass) finalize(ctx context.Context) error {
	if p.removed = p.tracker.isFinalized(p.hr); p.removed {
		return nil
	}
	p.dropClone()
	p.releases.IgnoreDrift(p.key)
	// Without the finalizer, the release and its CRDs may be a successor's by now.
	if slices.Contains(p.hr.Finalizers, v1.Finalizer) {
		if err := p.tearDown(ctx); err != nil {
			return err
		}
	}
	p.hold(types.NamespacedName{})
	if err := p.claims.ReleaseExcept(ctx, p.key); err != nil {
		return err
	}
	if err := p.setFinalizer(ctx, false); err != nil {
		return err
	}
	p.removed = true
	p.tracker.markFinalized(p.hr)
	return nil
}

func (p *pass) tearDown(ctx context.Context) error {
	if err := p.disposeOfRelease(ctx); isHold(err) {
		return err
	} else if err != nil {
		return &failure{phase: v1.PhaseFailed, reason: v1.ReasonUninstallFailed,
			err: fmt.Errorf("%w (will retry; to leave the release in place instead, set spec.deletionPolicy: Orphan)", err)}
	}
	if name, ours := p.ownRelease(); ours {
		return p.bindings.GiveUp(ctx, name)
	}
	return nil
}

func (p *pass) disposeOfRelease(ctx context.Context) error {
	name, installed := p.hr.InstalledRelease()
	if !installed {
		name = p.hr.WantedRelease()
	}
	if p.hr.Spec.DeletionPolicy == v1.DeletionPolicyOrphan || !release.ValidName(name.Name) {
		return nil
	}
	// Deleting the CRD deletes every HelmRelease, and nobody means that as an
	// order to uninstall every application.
	terminating, err := p.clients.CRDTerminating(ctx)
	if terminating {
		p.report.Event(corev1.EventTypeWarning, status.EventOrphaned,
			fmt.Sprintf("release %s was left in place, because the HelmRelease CRD is being deleted", name))
	}
	if terminating || err != nil {
		return err
	}
	if err := p.awaitDependants(); err != nil {
		return err
	}
	err = p.uninstall(ctx, name, installed)
	if apierrors.IsForbidden(err) && p.accounts.For(fluxv1.DefOf(p.hr)) != p.clients {
		return p.orphanWithNamespace(ctx, name, err)
	}
	return err
}

// orphanWithNamespace lets a namespace go that has taken the rights of the
// release's account with it. Nobody could grant them again.
func (p *pass) orphanWithNamespace(ctx context.Context, name types.NamespacedName, refusal error) error {
	if ending, err := p.clients.NamespaceEnding(ctx, p.hr.Namespace); !ending {
		return errors.Join(refusal, err)
	}
	p.report.Event(corev1.EventTypeWarning, status.EventOrphaned,
		fmt.Sprintf("release %s was left in place, because the rights of its account went with namespace %s", name, p.hr.Namespace))
	return nil
}

// uninstall removes a release if it is this HelmRelease's. expected is set if
// the status says that it is.
func (p *pass) uninstall(ctx context.Context, name types.NamespacedName, expected bool) error {
	owner, err := p.releases.OwnerOf(ctx, p.hr, name)
	if err != nil || (!expected && !owner.Is(p.key)) {
		return err
	}
	if owner.Is(p.key) {
		if err := p.claims.Acquire(ctx, p.hr, claims.ReleaseKey(name)); err != nil {
			return err
		}
		if err := p.report.BeginUninstall(ctx, name); err != nil {
			return err
		}
	}
	removal, err := p.releases.Remove(ctx, p.hr, name, releaseObserver{p, name})
	if err != nil {
		return err
	}
	if owner.Is(p.key) {
		p.releases.Forget(name)
		p.metrics.Forget(name)
	}
	if removal.Warning != "" {
		p.report.Event(corev1.EventTypeWarning, status.EventOrphaned, removal.Warning)
	} else if removal.Uninstalled {
		p.report.Event(corev1.EventTypeNormal, status.EventSynced, fmt.Sprintf("release %s was uninstalled", name))
	}
	return nil
}

// leaveOldRelease deals with the installed release once the spec names another.
// Nothing happens to it before the new one is claimed and has passed a dry run.
func (p *pass) leaveOldRelease(ctx context.Context, desired *release.Desired) error {
	old, installed := p.hr.InstalledRelease()
	if !installed || old == p.hr.WantedRelease() {
		return nil
	}
	// Pin the namespace, which Flux v1 did not record.
	p.report.Point(old)
	if err := p.releases.Check(ctx, *desired); err != nil {
		return err
	}
	// A gate that shut now would leave neither release running.
	desired.Gate = nil
	if p.hr.Spec.DeletionPolicy == v1.DeletionPolicyUninstall {
		if err := p.removeOldRelease(ctx, old); err != nil {
			return err
		}
	} else if owner, err := p.releases.OwnerOf(ctx, p.hr, old); err != nil {
		return err
	} else if owner.Is(p.key) {
		p.report.Event(corev1.EventTypeWarning, status.EventOrphaned, fmt.Sprintf(
			"release %s is left running and is no longer managed: remove it with helm uninstall --namespace %s %s", old, old.Namespace, old.Name))
	}
	p.report.Point(types.NamespacedName{})
	return p.bindings.GiveUp(ctx, old)
}

// removeOldRelease first notes the rename in the status: between the two releases
// Helm has no record that could tell a restart that it had passed the gates.
func (p *pass) removeOldRelease(ctx context.Context, old types.NamespacedName) error {
	if err := p.report.BeginRename(ctx, p.change); err != nil {
		return err
	}
	p.leaving.Store(true)
	// The move may have been called off just now.
	p.tracker.signal(p.key)
	err := p.uninstall(ctx, old, true)
	p.leaving.Store(false)
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*release.ActionError](err); ok && !failed.Unanswered() {
		// What follows is a retry, and no recovery.
		p.report.Renaming = ""
	}
	return &failure{phase: v1.PhaseFailed, reason: v1.ReasonUninstallFailed, err: fmt.Errorf("removing the old release %s: %w", old, err)}
}

// vanished cleans up after a HelmRelease that went without a finalizer's help.
func (p *pass) vanished(ctx context.Context) error {
	p.hold(types.NamespacedName{})
	p.tracker.forget(p.key)
	return p.claims.SweepHolder(ctx, p.key)
}
