package claims

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Attempt is what one pass over a HelmRelease does with claims: it takes them, confirms
// them before it writes, and at its end gives up those that it no longer needs.
type Attempt struct {
	// Release and Source are the claims that the HelmRelease asks for.
	Release, Source Key
	// Marked is the claim on the name by which the release's objects know it. It equals Release
	// unless the records are in another namespace.
	Marked Key
	// SkipMarked has Take heed another's claim on Marked, and take none itself.
	SkipMarked bool

	manager *Manager
	def     *model.Def
	// decided is set once Take has won or lost, and kept holds the claims that this leaves.
	decided bool
	kept    []Key
}

// Loss is the result of a Take that another HelmRelease has won.
type Loss struct {
	*Conflict
	// Installed corrects the release that the loser's status names. It is nil if that is right.
	Installed *model.ReleaseID
}

// Begin starts the Attempt of one pass. It makes no request.
func (m *Manager) Begin(def *model.Def) (*Attempt, error) {
	source, err := m.SourceKey(def)
	if err != nil {
		return nil, err
	}
	return &Attempt{Release: ReleaseKey(def.Release), Source: source, Marked: ReleaseKey(def.Marked()), manager: m, def: def}, nil
}

// HoldsBoth reports, without a request, whether both claims are the HelmRelease's already.
func (a *Attempt) HoldsBoth() bool {
	return a.manager.Holds(a.def.Ref, a.Release) && a.manager.Holds(a.def.Ref, a.Source)
}

// NeedsMarked reports, without a request, whether Marked is a further claim that is yet to be taken.
func (a *Attempt) NeedsMarked() bool {
	return a.Marked != a.Release && !a.manager.Holds(a.def.Ref, a.Marked)
}

// Take claims the release's names and the chart source. The Loss is nil if it has them all.
func (a *Attempt) Take(ctx context.Context) (*Loss, error) {
	steps := []func(context.Context) error{a.takeRelease, a.takeMarked, a.checkSource, a.takeSource}
	if a.def.Installed != a.def.Release && !a.ownsRelease() {
		// A newcomer that is bound to lose the source must write nothing: each Lease that it
		// took and gave up would queue it again.
		steps = []func(context.Context) error{a.checkSource, a.checkMarked, a.takeRelease, a.takeMarked, a.takeSource}
	}
	for _, step := range steps {
		err := step(ctx)
		if conflict, lost := errors.AsType[*Conflict](err); lost {
			return a.lose(conflict), nil
		}
		if err != nil {
			return nil, err
		}
	}
	a.decided, a.kept = true, []Key{a.Release, a.Source}
	if a.Marked != a.Release && !a.SkipMarked {
		a.kept = append(a.kept, a.Marked)
	}
	return nil, nil
}

func (a *Attempt) ownsRelease() bool { return a.manager.records.OwnedBy(a.def.Release, a.def.Ref) }

func (a *Attempt) takeRelease(ctx context.Context) error {
	m := a.manager
	if conflict := m.cachedConflict(a.def.Ref, a.Release); conflict != nil {
		return conflict
	}
	conflict, err := m.ownerConflict(ctx, m.reader, m.records, a.def)
	if conflict != nil {
		return conflict
	}
	if err != nil {
		return err
	}
	if conflict := a.statusConflict(a.Release); conflict != nil {
		return conflict
	}
	return m.Acquire(ctx, a.def, a.Release)
}

func (a *Attempt) statusConflict(key Key) *Conflict {
	m := a.manager
	if m.Names(a.def.Ref, key) {
		return nil
	}
	return statusConflict(m.records, a.def, key, m.cache.Contenders(key.Lease))
}

// checkMarked fails with a *Conflict if the release's objects would pass for another's. It writes nothing.
func (a *Attempt) checkMarked(ctx context.Context) error {
	if !a.NeedsMarked() {
		return nil
	}
	m := a.manager
	if conflict := cmp.Or(m.cachedConflict(a.def.Ref, a.Marked), a.statusConflict(a.Marked)); conflict != nil {
		return conflict
	}
	return m.checkTakeover(ctx, a.def.Ref, a.Marked, m.cache.Lease(a.Marked.Lease))
}

func (a *Attempt) takeMarked(ctx context.Context) error {
	if err := a.checkMarked(ctx); err != nil || a.Marked == a.Release || a.SkipMarked {
		return err
	}
	return a.manager.Acquire(ctx, a.def, a.Marked)
}

func (a *Attempt) takeSource(ctx context.Context) error {
	return a.manager.Acquire(ctx, a.def, a.Source)
}

// checkSource fails with a *Conflict if the source is another's, or is due to another. It
// writes nothing.
func (a *Attempt) checkSource(ctx context.Context) error {
	m := a.manager
	if !a.Source.Contested || m.Holds(a.def.Ref, a.Source) {
		return nil
	}
	if conflict := m.cachedConflict(a.def.Ref, a.Source); conflict != nil {
		return conflict
	}
	if err := m.checkTakeover(ctx, a.def.Ref, a.Source, m.cache.Lease(a.Source.Lease)); err != nil {
		return err
	}
	rivals, err := a.rivals(ctx)
	if err != nil {
		return err
	}
	if conflict := m.precedenceConflict(m.records, a.def, a.Source, rivals); conflict != nil {
		return conflict
	}
	return nil
}

// rivals returns the HelmReleases that may want the source. An operator that watches one
// namespace has to ask for those of the others, and does without them if it may not.
func (a *Attempt) rivals(ctx context.Context) ([]*model.Def, error) {
	m := a.manager
	if m.cache.Covers("") {
		return m.cache.Contenders(a.Source.Lease), nil
	}
	all, err := m.reader.FetchAll(ctx, "")
	if apierrors.IsForbidden(err) {
		return m.cache.Contenders(a.Source.Lease), nil
	}
	if err != nil {
		return nil, fmt.Errorf("listing HelmReleases: %w", err)
	}
	return all, nil
}

// lose works out what the loser keeps, which is only what its running release rests on.
func (a *Attempt) lose(conflict *Conflict) *Loss {
	conflict.Detail = cmp.Or(conflict.Detail, a.advise(conflict))
	loss := &Loss{Conflict: conflict}
	a.decided, a.kept = true, nil
	switch {
	case conflict.Key == a.Release && a.def.Installed == a.def.Release && !a.ownsRelease():
		// Flux v1 wrote the release's name into the status of both HelmReleases.
		loss.Installed = &model.ReleaseID{}
	case !a.def.Installed.IsZero():
		a.kept = []Key{a.Source}
	case a.ownsRelease():
		loss.Installed = new(a.def.Release)
	}
	return loss
}

// replaceAdvice is for someone who has renamed a HelmRelease, and so has two. holder is nil if it is not watched.
func (a *Attempt) replaceAdvice(ref model.Ref, holder *model.Def) string {
	first := "have its deletion leave its release,"
	switch {
	case holder != nil:
		first = "set " + holder.HowToOrphan() + " there"
	case ref.API == a.def.Ref.API:
		first = "set " + a.def.HowToOrphan() + " there"
	}
	return "if this HelmRelease is to replace that one, " + first + " and then delete it; without that, deleting it uninstalls its release with its data"
}

func (a *Attempt) advise(conflict *Conflict) string {
	holder := a.manager.cache.HelmRelease(conflict.Holder)
	replace := a.replaceAdvice(conflict.Holder, holder)
	switch {
	case conflict.Key.Kind == Chart:
		return "have the operator's --chart-claim-scope and --exclusive-chart allow both; or " + replace
	case holder != nil && a.def.IsMoving() && lastLocated(holder).Release == a.def.Installed:
		return "each of the two asks for the release that the other has installed; give one a third releaseName first"
	}
	return "choose another spec.releaseName; or " + replace
}

// Confirm reports whether the claims that Take got still stand. A Lease may have been
// deleted, and have gone to another, while the pass fetched its inputs. If one has, call
// Take again. With beforeWrite, a source that others compete for is read uncached.
func (a *Attempt) Confirm(ctx context.Context, beforeWrite bool) (bool, error) {
	for _, key := range a.kept {
		held, err := a.manager.confirm(ctx, a.def.Ref, key, beforeWrite && key.Contested)
		if err != nil || !held {
			return false, err
		}
	}
	taken, err := a.takenUnderAnotherID(ctx)
	return !taken && err == nil, err
}

// takenUnderAnotherID reports whether another HelmRelease has installed the release since Take.
// One that knows the cluster by another id has a Lease of its own, and only the records tell.
func (a *Attempt) takenUnderAnotherID(ctx context.Context) (bool, error) {
	owner, err := a.manager.peekOwner(ctx, a.def)
	if err != nil || owner == nil || owner.IsRef(a.def.Ref) {
		return false, err
	}
	if a.def.KubeConfig != nil {
		return true, nil
	}
	ref, _ := owner.Ref()
	rival := a.manager.cache.HelmRelease(ref)
	return rival != nil && rival.KubeConfig != nil, nil
}

// Finish has the pass's status written, and then gives up the claims that this status no
// longer needs. The order matters: until it is stored, others take those claims to be
// live. installed and reported are what the new status says.
func (a *Attempt) Finish(ctx context.Context, installed model.ReleaseID, reported model.Reported, writeStatus func(context.Context) error) error {
	if err := writeStatus(ctx); err != nil {
		return err
	}
	if !a.decided {
		return nil
	}
	after := *a.def
	after.Installed, after.Reported = installed, reported
	keep := append(a.manager.formerSources(&after), a.kept...)
	if !installed.IsZero() {
		keep = append(keep, ReleaseKey(installed))
	}
	if !installed.IsZero() && installed == a.def.Installed {
		// If only the target namespace has changed, the next pass gives the old name up.
		keep = append(keep, installedKeys(a.def)...)
	}
	return a.manager.ReleaseExcept(ctx, a.def.Ref, keep...)
}
