package chartsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// sourceIndex finds the HelmReleases that compete for a chart source.
const sourceIndex = "source"

// claim takes the release name, then the chart source.
func (p *pass) claim(ctx context.Context) error {
	wanted := p.hr.WantedRelease()
	releaseKey := claims.ReleaseKey(wanted)
	sourceKey, err := p.policy.SourceKey(p.hr)
	if err != nil {
		return err
	}
	p.read(recordsTopic(wanted))
	p.read(leaseTopic(releaseKey.Lease))
	p.read(leaseTopic(sourceKey.Lease))

	if !p.claims.Holds(p.hr, releaseKey) || !p.claims.Holds(p.hr, sourceKey) {
		if err := p.checkAccess(ctx, wanted.Namespace); err != nil {
			return err
		}
	}
	claimRelease := func() error { return p.claimRelease(ctx, wanted) }
	checkSource := func() error { return p.checkSource(ctx, sourceKey) }
	first, second := claimRelease, checkSource
	if installed, _ := p.hr.InstalledRelease(); installed != wanted && !p.releases.OwnedBy(wanted, p.key) {
		// A newcomer that is bound to lose must write nothing: each Lease that it
		// took and gave up would wake it again.
		first, second = second, first
	}
	if err = first(); err == nil {
		err = second()
	}
	if err == nil {
		err = p.claims.Acquire(ctx, p.hr, sourceKey)
	}
	if conflict, lost := errors.AsType[*claims.Conflict](err); lost {
		p.lose(conflict, releaseKey, sourceKey)
	} else if err == nil {
		p.claimed = []claims.Key{releaseKey, sourceKey}
		p.hold(wanted)
	}
	return err
}

// confirmClaims makes sure that the claims from the start of the pass still stand: a
// Lease may have been deleted, and gone to another, while the inputs were fetched.
// Just before a write, ask has it check a source that others compete for uncached.
func (p *pass) confirmClaims(ctx context.Context, ask bool) error {
	for _, key := range p.claimed {
		held, err := p.claims.Confirm(ctx, p.hr, key, ask && key.Contested)
		if err != nil {
			return err
		}
		if !held {
			return p.claim(ctx)
		}
	}
	return nil
}

// checkAccess keeps a tenant from claiming, and so blocking, what it could not install.
func (p *pass) checkAccess(ctx context.Context, namespace string) error {
	err := p.accounts.For(fluxv1.DefOf(p.hr)).MayCreate(ctx, cluster.Secrets, namespace)
	if _, denied := errors.AsType[*cluster.DeniedError](err); denied {
		return &failure{phase: v1.PhaseFailed, reason: v1.ReasonAccessDenied,
			err: fmt.Errorf("%w, where Helm keeps its records: bind it to a role there, or set spec.serviceAccountName", err)}
	}
	return err
}

// claimRelease lets what is installed outrank the Leases, which can be lost.
func (p *pass) claimRelease(ctx context.Context, name types.NamespacedName) error {
	key := claims.ReleaseKey(name)
	if conflict := p.claims.Refusal(p.hr, key); conflict != nil {
		return conflict
	}
	if err := p.checkOwner(ctx, p.hr, name); err != nil {
		return err
	}
	return p.claims.Acquire(ctx, p.hr, key)
}

// checkOwner fails with a *claims.Conflict if the release's owner still wants it.
func (l *Loop) checkOwner(ctx context.Context, hr *v1.HelmRelease, name types.NamespacedName) error {
	owner, err := l.releases.OwnerOf(ctx, hr, name)
	if err != nil || owner == (release.Owner{}) || owner.Is(hr.Key()) {
		return err
	}
	key := claims.ReleaseKey(name)
	other, err := l.findOwner(ctx, owner)
	if apierrors.IsForbidden(err) {
		holder, _ := owner.Key()
		return &claims.Conflict{Key: key, Holder: holder, Detail: "this operator may not read that HelmRelease, so it takes it to be live"}
	}
	if err == nil && l.policy.Wants(other, key.Lease) {
		return &claims.Conflict{Key: key, Holder: other.Key()}
	}
	return err
}

// findOwner asks the API server, and returns nil if the owner is gone.
func (l *Loop) findOwner(ctx context.Context, owner release.Owner) (*v1.HelmRelease, error) {
	if key, whole := owner.Key(); whole {
		return l.clients.FindHelmRelease(ctx, key)
	}
	list, err := l.clients.HelmReleases(owner.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(list.Items, func(hr v1.HelmRelease) bool { return owner.Is(hr.Key()) }); i >= 0 {
		return &list.Items[i], nil
	}
	return nil, nil
}

// checkSource foresees a refusal of the source, and writes nothing. For a source
// that nobody holds, installed releases go first.
func (p *pass) checkSource(ctx context.Context, key claims.Key) error {
	if !key.Contested || p.claims.Holds(p.hr, key) {
		return nil
	}
	if err := p.claims.Probe(ctx, p.hr, key); err != nil {
		return err
	}
	rivals, err := p.rivals(ctx, key)
	if err != nil {
		return err
	}
	slices.SortFunc(rivals, func(a, b *v1.HelmRelease) int { return strings.Compare(a.Key().String(), b.Key().String()) })
	own := p.precedence(p.hr)
	for _, rival := range rivals {
		if rival.Key() != p.key && p.policy.Wants(rival, key.Lease) && p.precedence(rival) > own {
			return &claims.Conflict{Key: key, Holder: rival.Key()}
		}
	}
	return nil
}

// rivals returns the HelmReleases that may want a source. An operator for one
// namespace has to ask for those of the others.
func (p *pass) rivals(ctx context.Context, key claims.Key) ([]*v1.HelmRelease, error) {
	watched := p.watches.HelmReleases.ByIndex(sourceIndex, key.Lease)
	if p.config.Namespace == "" {
		return watched, nil
	}
	list, err := p.clients.HelmReleases("").List(ctx, metav1.ListOptions{})
	if apierrors.IsForbidden(err) {
		return watched, nil
	} else if err != nil {
		return nil, fmt.Errorf("listing HelmReleases: %w", err)
	}
	rivals := make([]*v1.HelmRelease, len(list.Items))
	for i := range list.Items {
		rivals[i] = &list.Items[i]
	}
	return rivals, nil
}

// precedence ranks how surely a HelmRelease runs the source in its spec.
func (p *pass) precedence(hr *v1.HelmRelease) int {
	switch {
	case !p.isInstalled(hr) || refused(hr):
		return 0
	case hr.Status.ObservedGeneration > 0 && hr.Status.ObservedGeneration < hr.Generation:
		// It may have only just been pointed at this source.
		return 1
	}
	return 2
}

// isInstalled asks Helm's record too, since a restore can lose the status. A release
// in another namespace does not count: a tenant may have no rights in the wanted one.
func (p *pass) isInstalled(hr *v1.HelmRelease) bool {
	name, installed := hr.InstalledRelease()
	return (installed && name.Namespace == hr.WantedRelease().Namespace) || p.releases.OwnedBy(hr.WantedRelease(), hr.Key())
}

// refused reports whether the last pass over hr lost a claim, or was allowed none.
func refused(hr *v1.HelmRelease) bool {
	ready := hr.Status.Condition(v1.ConditionReady)
	return ready != nil && slices.Contains([]string{v1.ReasonChartClaimConflict, v1.ReasonReleaseClaimConflict, v1.ReasonAccessDenied}, ready.Reason)
}

// lose settles what the loser of a claim keeps: only what backs a running release.
func (p *pass) lose(conflict *claims.Conflict, releaseKey, sourceKey claims.Key) {
	p.read(helmReleaseTopic(conflict.Holder))
	p.hold(types.NamespacedName{})
	p.claimed = []claims.Key{}

	wanted := p.hr.WantedRelease()
	installed, running := p.hr.InstalledRelease()
	switch {
	case conflict.Key == releaseKey && installed == wanted && !p.releases.OwnedBy(wanted, p.key):
		// Flux v1 wrote the name into the status of both HelmReleases.
		p.report.Point(types.NamespacedName{})
	case running:
		p.claimed = append(p.claimed, sourceKey)
	case p.releases.OwnedBy(wanted, p.key):
		p.report.Point(wanted)
	}
	conflict.Detail = cmp.Or(conflict.Detail, p.advise(conflict))
}

// handOverAdvice is for someone who has renamed a HelmRelease, and so has two.
const handOverAdvice = "if this HelmRelease is to replace that one, set spec.deletionPolicy: Orphan there and then delete it; without that, deleting it uninstalls its release with its data"

func (p *pass) advise(conflict *claims.Conflict) string {
	if conflict.Key.Kind == claims.Chart {
		return "have the operator's --chart-claim-scope and --exclusive-chart allow both; or " + handOverAdvice
	}
	holder := p.watches.HelmReleases.Get(conflict.Holder.Namespace, conflict.Holder.Name)
	if installed, _ := p.hr.InstalledRelease(); holder != nil && holder.WantedRelease() == installed && installed != p.hr.WantedRelease() {
		return "each of the two asks for the release that the other has installed; give one a third releaseName first"
	}
	return "choose another spec.releaseName; or " + handOverAdvice
}

// releaseUnwanted gives up the claims that the pass did not ask for, but never
// those on the release that is installed and on the source that it came from.
func (p *pass) releaseUnwanted(ctx context.Context) error {
	if p.claimed == nil {
		return nil
	}
	keep := append(p.claims.FormerSources(p.reported()), p.claimed...)
	if installed, ok := p.reported().InstalledRelease(); ok {
		keep = append(keep, claims.ReleaseKey(installed))
	}
	return p.claims.ReleaseExcept(ctx, p.key, keep...)
}

// hold notes which release the HelmRelease acts on, and drops the clone, the
// series and the memory of the one before.
func (p *pass) hold(name types.NamespacedName) {
	if p.release = name; name.Name == "" {
		p.releases.IgnoreDrift(p.key)
	}
	previous := p.tracker.hold(p.key, name)
	if previous == name || previous.Name == "" {
		return
	}
	p.clones.discard(p.key, previous)
	if successor := p.clones.get(previous); successor == nil {
		p.metrics.Forget(previous)
		p.releases.Forget(previous)
	}
}

func (p *pass) dropClone() { p.clones.discard(p.key, p.tracker.held(p.key)) }
