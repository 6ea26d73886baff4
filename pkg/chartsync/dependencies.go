package chartsync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/depends"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

const (
	// dependantIndex finds the HelmReleases that depend on one.
	dependantIndex = "dependant"
	// deletionGrace is how far apart two deletions may be to count as one.
	deletionGrace = 5 * time.Second
)

func (l *Loop) mayDepend(hr *v1.HelmRelease, on types.NamespacedName) bool {
	return !l.config.NoCrossNamespaceRefs || hr.Namespace == on.Namespace
}

func (l *Loop) indexDependants() {
	l.watches.HelmReleases.Index(dependantIndex, func(hr *v1.HelmRelease) (keys []string) {
		for _, key := range hr.Dependencies() {
			if l.mayDepend(hr, key) {
				keys = append(keys, key.String())
			}
		}
		return keys
	})
}

// awaitDependencies holds a change until all that it depends on, directly or not,
// is ready for its current inputs.
func (p *pass) awaitDependencies(ctx context.Context, changeID string) error {
	if len(p.hr.Spec.DependsOn) == 0 {
		return nil
	}
	// The commit behind this change may also concern a dependency whose own mirror,
	// or index, is older.
	notBefore := p.tracker.firstSaw(p.key, changeID)
	all, cycle := depends.Walk(p.hr, func(key types.NamespacedName) *v1.HelmRelease {
		if !p.mayDepend(p.hr, key) {
			return nil
		}
		return p.claimCache.HelmRelease(key)
	})
	if cycle != nil {
		return stalled(v1.ReasonDependencyCycle, fmt.Errorf("spec.dependsOn leads to a cycle: %s", cycle))
	}
	// The direct ones come first, so that each step in a chain wakes only the next link.
	if err := p.awaitEach(ctx, p.hr.Dependencies(), notReady); err != nil {
		return err
	}
	return p.awaitEach(ctx, all, func(hr *v1.HelmRelease) string {
		if why := notReady(hr); why != "" {
			return why
		}
		return p.behind(ctx, hr, notBefore)
	})
}

// awaitEach holds for the first dependency against which check has something to say.
func (p *pass) awaitEach(ctx context.Context, keys []types.NamespacedName, check func(*v1.HelmRelease) string) error {
	for _, key := range keys {
		hr, err := p.lookUp(ctx, key)
		if err != nil {
			return err
		}
		if why := check(hr); why != "" {
			return &hold{reason: v1.ReasonDependencyNotReady, message: fmt.Sprintf("waiting for HelmRelease %s, which %s", key, why)}
		}
	}
	return nil
}

func (p *pass) lookUp(ctx context.Context, key types.NamespacedName) (*v1.HelmRelease, error) {
	if !p.mayDepend(p.hr, key) {
		return nil, nil
	}
	if p.read(helmReleaseTopic(key)); p.watches.Covers(key.Namespace) {
		return p.claimCache.HelmRelease(key), nil
	}
	p.comeBackIn(p.config.StatusInterval)
	return p.clients.FindHelmRelease(ctx, key)
}

// notReady gives a dependency's reason and not its message, which may be another tenant's.
func notReady(hr *v1.HelmRelease) string {
	if hr == nil {
		return "does not exist"
	}
	switch ready := hr.Status.Condition(v1.ConditionReady); {
	case hr.DeletionTimestamp != nil:
		return "is being deleted"
	case ready != nil && ready.Status == metav1.ConditionFalse:
		return "is not ready (" + ready.Reason + ")"
	case ready == nil || ready.Status != metav1.ConditionTrue || hr.Status.ObservedGeneration != hr.Generation:
		return notYet
	}
	return ""
}

// notYet stands for every step on a dependency's way, so that following it costs no write.
const notYet = "is not ready yet"

// behind compares a dependency's inputs with its release. Its status may be about
// inputs that its own pass has yet to find changed.
func (p *pass) behind(ctx context.Context, hr *v1.HelmRelease, notBefore time.Time) string {
	upToDate, err := p.isUpToDate(ctx, hr, notBefore)
	switch {
	case upToDate:
		return ""
	case err != nil && !p.mine(hr) && !errors.Is(err, worker.ErrInterrupted):
		// Another shard may have credentials that this one lacks. Its status has to do.
		return ""
	case err != nil:
		p.comeBackIn(p.config.StatusInterval)
		return "has inputs that cannot be read"
	case p.watches.Covers(hr.Namespace) && p.mine(hr) && p.queue.NumRequeues(hr.Key()) == 0:
		// A new version in a repository wakes nobody by itself.
		p.enqueue(hr.Key(), urgent, 0)
	}
	return notYet
}

func (p *pass) isUpToDate(ctx context.Context, hr *v1.HelmRelease, notBefore time.Time) (_ bool, err error) {
	if !p.mine(hr) {
		// The watch keeps no values of another shard's HelmRelease.
		if hr, err = p.clients.FindHelmRelease(ctx, hr.Key()); hr == nil {
			return false, err
		}
	}
	if p.read(recordsTopic(hr.WantedRelease())); !p.watches.Covers(hr.WantedRelease().Namespace) {
		p.comeBackIn(p.config.StatusInterval)
	}
	request := p.inputsRequest(hr, notBefore)
	source, err := p.inputs.Source(ctx, request)
	if err != nil {
		return false, err
	}
	checkout := p.inputs.Open(source)
	defer checkout.Close()
	in, err := p.resolveInputs(ctx, request, checkout)
	if err != nil {
		return false, err
	}
	return p.releases.UpToDate(ctx, in.desired)
}

// awaitDependants holds an uninstall for the dependants that are being deleted too.
// The others get a moment for their deletion to arrive.
func (p *pass) awaitDependants() error {
	// Of releases in a cycle, none can go last.
	own, _ := depends.Walk(p.hr, p.claimCache.HelmRelease)
	dependants := p.watches.HelmReleases.ByIndex(dependantIndex, p.key.String())
	slices.SortFunc(dependants, func(a, b *v1.HelmRelease) int { return strings.Compare(a.Key().String(), b.Key().String()) })
	for _, dependant := range dependants {
		key := dependant.Key()
		p.read(helmReleaseTopic(key))
		if dependant = p.claimCache.HelmRelease(key); dependant == nil || key == p.key || slices.Contains(own, key) ||
			dependant.Status.ReleaseName == "" || !slices.Contains(dependant.Finalizers, v1.Finalizer) {
			continue
		}
		held := &hold{reason: v1.ReasonAwaitingDependants, message: fmt.Sprintf("waiting for HelmRelease %s, which depends on this one, to be uninstalled first", key)}
		if dependant.DeletionTimestamp == nil {
			held.until = p.requestedAt.Add(deletionGrace)
		}
		if held.until.IsZero() || time.Now().Before(held.until) {
			return held
		}
	}
	return nil
}
