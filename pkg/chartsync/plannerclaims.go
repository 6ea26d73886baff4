package chartsync

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// checkClaims notes the claims that hr would lose. Those that it would win count
// against the HelmReleases that are planned after it.
func (p *Planner) checkClaims(ctx context.Context, hr *v1.HelmRelease, f *Forecast) error {
	if p.holders == nil {
		f.Notes = append(f.Notes, "claims on chart sources were not checked, since you may not list Leases: try --claim-namespace")
	}
	releaseKey := claims.ReleaseKey(hr.WantedRelease())
	err := p.loop.checkOwner(ctx, hr, hr.WantedRelease())
	if conflict, lost := errors.AsType[*claims.Conflict](err); lost {
		f.LostClaims = append(f.LostClaims, conflict.Error())
		return nil
	} else if err != nil {
		return err
	}
	// A Lease of a wider scope exists only if the operator gives the source that scope.
	for _, scope := range []claims.Scope{claims.ScopeRelease, claims.ScopeNamespace, claims.ScopeCluster} {
		policy, _ := claims.NewPolicy(scope, nil) // Only a pattern can be wrong.
		key, _ := policy.SourceKey(hr)            // The spec has been checked.
		if scope == claims.ScopeRelease {
			key = releaseKey
		}
		if holder := p.holders[key.Lease]; holder.Name != "" && holder != hr.Key() && p.keeps(ctx, holder, policy, key) {
			f.LostClaims = append(f.LostClaims, (&claims.Conflict{Key: key, Holder: holder}).Error())
		}
	}
	if source, _ := p.loop.policy.SourceKey(hr); len(f.LostClaims) == 0 && p.holders != nil {
		p.holders[releaseKey.Lease], p.holders[source.Lease] = hr.Key(), hr.Key()
	}
	return nil
}

// keeps reports whether a holder will still want its claim. One that cannot be read does.
func (p *Planner) keeps(ctx context.Context, holder types.NamespacedName, policy claims.Policy, key claims.Key) bool {
	if planned := p.planned[holder]; planned != nil {
		return policy.Wants(planned, key.Lease)
	}
	live, err := p.loop.clients.FindHelmRelease(ctx, holder)
	return err != nil || policy.Keeps(live, key.Lease)
}
