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

	claimant model.Ref
}

func (c *Conflict) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s is claimed by HelmRelease %s: %s", c.Key.What, c.Holder.SeenFrom(c.claimant), c.Detail), ": ")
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
// has that release installed. One with a kubeconfig is taken to be where its status says.
func (p Policy) Wants(def *model.Def, lease string) bool {
	if def == nil || def.IsFinalized() {
		return false
	}
	return hasLease(installedKeys(def), lease) || p.asksFor(lastLocated(def), lease)
}

func (p Policy) asksFor(def *model.Def, lease string) bool {
	if hasLease(wantedKeys(def), lease) {
		return true
	}
	source, err := p.SourceKey(def)
	return err == nil && source.Lease == lease
}

// lastLocated returns the Def in the cluster that its status names. Only a pass follows the
// kubeconfig, so no more is known of another HelmRelease.
func lastLocated(def *model.Def) *model.Def {
	if def.IsLocated() {
		return def
	}
	return def.InCluster(def.Installed.Cluster)
}

// mayWant is Wants for a Lease that the HelmRelease holds. An edit of a Secret can lead it to
// any cluster and leaves no trace in it, so it has to give up such a claim itself.
func (p Policy) mayWant(holder *model.Def, lease string) bool {
	return p.Wants(holder, lease) || (!holder.IsLocated() && p.asksFor(holder.InCluster(""), withoutCluster(lease)))
}

// keepsRelease reports whether the HelmRelease that a release's records name still wants it.
// The two may know one cluster by different ids, so only a certain difference counts.
func keepsRelease(owner *model.Def, release model.ReleaseID) bool {
	if owner == nil || owner.IsFinalized() {
		return false
	}
	same := func(own model.ReleaseID) bool {
		unknown := !owner.IsLocated() && own.Cluster == ""
		return own.Key() == release.Key() && (unknown || model.MayBeOneCluster(own.Cluster, release.Cluster))
	}
	return same(owner.Installed) || same(lastLocated(owner).Release)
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
	case p.mayWant(holder, lease), isChartLease(lease) && mayRunFormerSource(holder):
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
	return &Conflict{Key: key, Holder: holder, claimant: claimant}, nil
}

// ownerConflict returns the conflict of a claimant with the owner of the release that it
// wants, if that release is installed and its owner still wants it. It needs no Lease.
func (Policy) ownerConflict(ctx context.Context, reader Reader, records Records, claimant *model.Def) (*Conflict, error) {
	owner, err := records.OwnerOf(ctx, claimant, claimant.Release)
	if err != nil || owner == nil || owner.IsRef(claimant.Ref) {
		return nil, err
	}
	key := ReleaseKey(claimant.Release)
	def, err := fetchOwner(ctx, reader, owner)
	if apierrors.IsForbidden(err) {
		holder, _ := owner.Ref()
		return &Conflict{Key: key, Holder: holder, claimant: claimant.Ref, Detail: "this operator may not read that HelmRelease, so it takes it to be live"}, nil
	}
	if err != nil || !keepsRelease(def, claimant.Release) {
		return nil, err
	}
	return &Conflict{Key: key, Holder: def.Ref, claimant: claimant.Ref}, nil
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
	slices.SortFunc(rivals, byRef)
	own := precedence(records, claimant)
	for _, rival := range rivals {
		if rival.Ref != claimant.Ref && p.Wants(rival, key.Lease) && precedence(records, lastLocated(rival)) > own {
			return &Conflict{Key: key, Holder: rival.Ref, claimant: claimant.Ref}
		}
	}
	return nil
}

func byRef(a, b *model.Def) int { return strings.Compare(a.Ref.Qualified(), b.Ref.Qualified()) }

// statusConflict is for a release name that nobody holds, and of which Helm's records do not
// tell: those of helm-controller name no HelmRelease, and those in another namespace are not
// read. It returns the conflict with the first rival that has the release installed, or nil.
func statusConflict(records Records, claimant *model.Def, key Key, rivals []*model.Def) *Conflict {
	if hasLease(installedKeys(claimant), key.Lease) || (records.OwnedBy(claimant.Release, claimant.Ref) && key == ReleaseKey(claimant.Release)) {
		return nil
	}
	slices.SortFunc(rivals, byRef)
	for _, rival := range rivals {
		// Without a cluster in its status, a rival with a kubeconfig may be anywhere.
		placed := rival.IsLocated() || rival.Installed.Cluster != ""
		if rival.Ref == claimant.Ref || rival.IsFinalized() || WasRefused(rival) || !placed || !hasLease(installedKeys(rival), key.Lease) {
			continue
		}
		// Flux v1 wrote a release's name into the status whether or not it had installed it.
		if rival.KeepsSnapshots || (rival.Installed != claimant.Release && records.OwnedBy(rival.Installed, rival.Ref)) {
			return &Conflict{Key: key, Holder: rival.Ref, claimant: claimant.Ref}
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
