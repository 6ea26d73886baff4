package claims_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

// sighting is what one look at the former shard's election finds.
type sighting struct {
	version string
	vacant  bool
	err     error
}

func TestTakingOverFromAShardWithoutALeader(t *testing.T) {
	t.Parallel()
	admin := startCluster(t)
	vacant, led := sighting{version: "1", vacant: true}, sighting{version: "2"}
	elsewhere := &claims.OtherShardError{Shard: "former"}
	for name, tc := range map[string]struct {
		// seen is the election before the write to the claim, and after it.
		seen    []sighting
		refusal error
		shard   string
	}{
		"it stays vacant":             {[]sighting{vacant, vacant}, nil, "next"},
		"it has a leader":             {[]sighting{led}, elsewhere, "former"},
		"it gets a leader meanwhile":  {[]sighting{vacant, led}, elsewhere, "former"},
		"a leader came and went":      {[]sighting{vacant, {version: "3", vacant: true}}, elsewhere, "former"},
		"it cannot be read afterward": {[]sighting{vacant, {err: errInjected}}, errInjected, "former"},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame(t, admin, 0)
			a := g.actors[0]
			g.create(a)
			g.refresh(a)
			hr := a.cache.HelmRelease(a.ref)
			key := claims.ReleaseKey(hr.Release)
			former := g.newManager(admin.Clients, a.cache, claims.Shard{Name: "former", Partial: true})
			g.NoError(former.Acquire(g.ctx, hr, key))

			next := g.newManager(admin.Clients, a.cache, claims.Shard{Name: "next", Partial: true, Vacancy: func(_ context.Context, election string) (string, bool, error) {
				if election != "former" || len(tc.seen) == 0 {
					return "", false, errors.New("an unforeseen look at " + election)
				}
				seen := tc.seen[0]
				tc.seen = tc.seen[1:]
				return seen.version, seen.vacant, seen.err
			}})
			moved, err := next.AssignToShard(g.ctx, hr)
			require.Equal(t, tc.refusal, err)
			require.Equal(t, tc.refusal == nil, moved)

			lease, err := admin.Core.CoordinationV1().Leases(g.namespace).Get(g.ctx, key.Lease, metav1.GetOptions{})
			require.NoError(t, err)
			require.Equal(t, tc.shard, claims.ShardOf(lease))
			require.Equal(t, a.ref, claims.HolderOf(lease))
		})
	}
}

func TestADeletedLeaseGoesToTheShardThatMakesItAgain(t *testing.T) {
	t.Parallel()
	admin := startCluster(t)
	g := newGame(t, admin, 0)
	a := g.actors[0]
	g.create(a)
	g.refresh(a)
	hr := a.cache.HelmRelease(a.ref)
	key, leases := claims.ReleaseKey(hr.Release), admin.Core.CoordinationV1().Leases(g.namespace)
	former := g.newManager(admin.Clients, a.cache, claims.Shard{Name: "former", Partial: true})
	next := g.newManager(admin.Clients, a.cache, claims.Shard{Name: "next", Partial: true})
	g.NoError(former.Acquire(g.ctx, hr, key))

	g.NoError(leases.Delete(g.ctx, key.Lease, metav1.DeleteOptions{}))
	g.NoError(former.ConfirmShard(g.ctx, a.ref))
	require.Equal(t, &claims.OtherShardError{Shard: "former"}, next.Acquire(g.ctx, hr, key))

	g.NoError(leases.Delete(g.ctx, key.Lease, metav1.DeleteOptions{}))
	g.NoError(next.Acquire(g.ctx, hr, key))
	for range 2 {
		require.Equal(t, &claims.OtherShardError{Shard: "next"}, former.ConfirmShard(g.ctx, a.ref))
	}

	g.NoError(next.ReleaseExcept(g.ctx, a.ref))
	g.NoError(next.ConfirmShard(g.ctx, a.ref))
	holder, err := claims.Holder(g.ctx, leases, key)
	g.NoError(err)
	require.Zero(t, holder, "a claim that was given up stays so")
}
