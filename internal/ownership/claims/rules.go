package claims

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Conflict says that another HelmRelease has what was asked for.
type Conflict struct {
	Key    Key
	Holder model.Ref
	// Detail is a further sentence for the user, or empty.
	Detail string
}

func (c *Conflict) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s is claimed by HelmRelease %s: %s", c.Key.What, c.Holder, c.Detail), ": ")
}

// Reason is what the status of the loser gives as its reason.
func (c *Conflict) Reason() string {
	if c.Key.Kind == Chart {
		return model.ReasonChartClaimConflict
	}
	return model.ReasonReleaseClaimConflict
}

// Reader reads HelmReleases from the API server, and never from a cache.
type Reader interface {
	// Fetch returns nil without an error only if there definitely is none.
	Fetch(ctx context.Context, ref model.Ref) (*model.Def, error)
	// FetchAll lists a namespace; "" means all of them.
	FetchAll(ctx context.Context, namespace string) ([]*model.Def, error)
}

// Records tell which HelmRelease an installed release belongs to.
type Records interface {
	// OwnedBy makes no request.
	OwnedBy(release model.ReleaseID, helmRelease model.Ref) bool
	// OwnerOf reads with the rights of asker. It returns nil if the release has no owner.
	OwnerOf(ctx context.Context, asker *model.Def, release model.ReleaseID) (Owner, error)
}

// Owner is a HelmRelease as one of Helm's records names it.
type Owner interface {
	IsRef(model.Ref) bool
	// Ref has only the right namespace, and whole is false, if the name was too long to store.
	Ref() (ref model.Ref, whole bool)
}

// Wants reports whether a HelmRelease asks for what the Lease of that name claims, or
// has that release installed.
func (p Policy) Wants(def *model.Def, lease string) bool {
	if def == nil || def.IsFinalized() {
		return false
	}
	if !def.Installed.IsZero() && ReleaseKey(def.Installed).Lease == lease {
		return true
	}
	source, err := p.SourceKey(def)
	return ReleaseKey(def.Release).Lease == lease || (err == nil && source.Lease == lease)
}

// mayRunFormerSource reports whether a HelmRelease has a release that is not known to
// come from the source in its spec. It then keeps its earlier claims on sources, so that
// a typo in the spec does not hand the chart that is running to another HelmRelease.
func mayRunFormerSource(def *model.Def) bool {
	return !def.IsFinalized() && !def.Installed.IsZero() && def.Reported.Ready != (model.Condition{}) && !def.Reported.Succeeded()
}

// moment is when a claim would be taken. It is all that the loop, `plan` and the
// admission webhook differ in.
type moment int

const (
	// now is for the loop, which is about to write.
	now moment = iota
	// afterPasses is for `plan`: each holder has had its pass over its present spec.
	afterPasses
	// afterDeletions is for the webhook: the deleted holders are gone too. It must not
	// refuse a `kubectl apply` that follows a `kubectl delete`.
	afterDeletions
)

// stands reports whether the holder of a Lease, which is nil if it is gone, still has
// the claim at the given moment. A claim that does not stand is stale, and may be taken.
func (p Policy) stands(lease string, holder *model.Def, at moment) bool {
	switch {
	case holder == nil || holder.IsFinalized():
		return false
	case holder.Deleting && at == afterDeletions:
		return false
	case p.Wants(holder, lease), isChartLease(lease) && mayRunFormerSource(holder):
		return true
	}
	// Until its status has caught up, the holder may be acting on an older spec.
	return at == now && holder.Reported.ObservedGeneration < holder.Generation
}

// fetchStands is stands for a holder that has yet to be read. One that may not be read
// is another operator's, and counts as live.
func (p Policy) fetchStands(ctx context.Context, reader Reader, lease string, holder model.Ref, at moment) (bool, error) {
	def, err := reader.Fetch(ctx, holder)
	if apierrors.IsForbidden(err) {
		return true, nil
	}
	return err != nil || p.stands(lease, def, at), err
}

// holderConflict returns the conflict of a claimant with the holder that a Lease names,
// or nil. holder is zero if there is no Lease.
func (p Policy) holderConflict(ctx context.Context, reader Reader, claimant model.Ref, key Key, holder model.Ref, at moment) (*Conflict, error) {
	if holder.IsZero() || holder == claimant {
		return nil, nil
	}
	stands, err := p.fetchStands(ctx, reader, key.Lease, holder, at)
	if err != nil || !stands {
		return nil, err
	}
	return &Conflict{Key: key, Holder: holder}, nil
}

// ownerConflict returns the conflict of a claimant with the owner of the release that it
// wants, if that release is installed and its owner still wants it. It needs no Lease.
func (p Policy) ownerConflict(ctx context.Context, reader Reader, records Records, claimant *model.Def) (*Conflict, error) {
	owner, err := records.OwnerOf(ctx, claimant, claimant.Release)
	if err != nil || owner == nil || owner.IsRef(claimant.Ref) {
		return nil, err
	}
	key := ReleaseKey(claimant.Release)
	def, err := fetchOwner(ctx, reader, owner)
	if apierrors.IsForbidden(err) {
		holder, _ := owner.Ref()
		return &Conflict{Key: key, Holder: holder, Detail: "this operator may not read that HelmRelease, so it takes it to be live"}, nil
	}
	if err != nil || !p.Wants(def, key.Lease) {
		return nil, err
	}
	return &Conflict{Key: key, Holder: def.Ref}, nil
}

// fetchOwner returns nil if the owner is gone.
func fetchOwner(ctx context.Context, reader Reader, owner Owner) (*model.Def, error) {
	ref, whole := owner.Ref()
	if whole {
		return reader.Fetch(ctx, ref)
	}
	candidates, err := reader.FetchAll(ctx, ref.Namespace)
	if i := slices.IndexFunc(candidates, func(def *model.Def) bool { return owner.IsRef(def.Ref) }); i >= 0 {
		return candidates[i], nil
	}
	return nil, err
}

// precedenceConflict is for a chart source that nobody holds, as after a loss of the
// Leases. It returns the conflict with the first rival that more surely runs the source
// than the claimant does, or nil.
func (p Policy) precedenceConflict(records Records, claimant *model.Def, key Key, rivals []*model.Def) *Conflict {
	slices.SortFunc(rivals, func(a, b *model.Def) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	own := precedence(records, claimant)
	for _, rival := range rivals {
		if rival.Ref != claimant.Ref && p.Wants(rival, key.Lease) && precedence(records, rival) > own {
			return &Conflict{Key: key, Holder: rival.Ref}
		}
	}
	return nil
}

// precedence ranks how surely a HelmRelease runs the source in its spec.
func precedence(records Records, def *model.Def) int {
	// Helm's record counts too, since a restore can lose the status. A release in another
	// namespace does not: a tenant may have no rights in the namespace that it now names.
	installed := (!def.Installed.IsZero() && def.Installed.Namespace == def.Release.Namespace) || records.OwnedBy(def.Release, def.Ref)
	observed := def.Reported.ObservedGeneration
	switch {
	case !installed || WasRefused(def):
		return 0
	case observed > 0 && observed < def.Generation:
		// It may have only just been pointed at this source.
		return 1
	}
	return 2
}

// WasRefused reports whether the last pass over a HelmRelease lost a claim, or was allowed none.
func WasRefused(def *model.Def) bool {
	reason := def.Reported.Ready.Reason
	return reason == model.ReasonChartClaimConflict || reason == model.ReasonReleaseClaimConflict || reason == model.ReasonAccessDenied
}
