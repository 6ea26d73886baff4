package claims_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// game is one seed's actors and namespace.
type game struct {
	*require.Assertions
	ctx       context.Context
	admin     *rig.Cluster
	namespace string
	policy    claims.Policy
	random    *rand.Rand
	actors    []*actor
	// races counts the times that a holder turned back to a claim that was about to be taken.
	races int
}

// There are more sources than actors, or they would soon all be stuck with the ones they have.
var sources = []string{"one", "two", "three", "four", "five"}

func newGame(t *testing.T, admin *rig.Cluster, seed uint64) *game {
	g := &game{Assertions: require.New(t), ctx: t.Context(), admin: admin, random: rand.New(rand.NewPCG(seed, 0))}
	namespace, err := admin.Core.CoreV1().Namespaces().Create(g.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "game-"}}, metav1.CreateOptions{})
	g.NoError(err)
	g.namespace = namespace.Name
	g.policy, err = claims.NewPolicy(claims.ScopeCluster, nil)
	g.NoError(err)
	for _, name := range []string{"a", "b", "c"} {
		a := &actor{ref: model.Ref{Namespace: g.namespace, Name: name}, cache: &snapshot{}, resume: make(chan fate), paused: make(chan struct{})}
		config := rest.CopyConfig(admin.Config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			a.next = next
			return a
		})
		a.clients, err = cluster.NewClients(config)
		g.NoError(err)
		g.actors = append(g.actors, a)
	}
	return g
}

func startCluster(t *testing.T) *rig.Cluster {
	local, err := rig.StartCluster(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(local.Stop)
	require.NoError(t, local.InstallCRD(t.Context()))
	return local
}

func (g *game) newManager(clients *cluster.Clients, cache *snapshot, shard claims.Shard) *claims.Manager {
	manager := claims.NewManager(claims.Options{
		Policy: g.policy, Shard: shard, Leases: clients.Core.CoordinationV1().Leases(g.namespace),
		Cache: cache, Reader: fluxv1.NewReader(clients), Records: noRecords{},
	})
	manager.Resume()
	return manager
}

func helmRelease(name, source string) *v1.HelmRelease {
	return &v1.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       v1.HelmReleaseSpec{Chart: v1.ChartSource{Git: "https://git.example.com/charts", Path: source}},
	}
}

func (g *game) leaseOf(source string) string {
	key, err := g.policy.SourceKey(fluxv1.DefOf(helmRelease("any", source)))
	g.NoError(err)
	return key.Lease
}

func (g *game) anySource() string { return sources[g.random.IntN(len(sources))] }

func (g *game) anyActor() *actor { return g.actors[g.random.IntN(len(g.actors))] }

func (g *game) create(a *actor) {
	_, err := g.admin.HelmReleases(g.namespace).Create(g.ctx, helmRelease(a.ref.Name, g.anySource()), metav1.CreateOptions{})
	g.NoError(err)
}

// leases returns what the API server has, by name.
func (g *game) leases() map[string]*claims.Lease {
	list, err := g.admin.Core.CoordinationV1().Leases(g.namespace).List(g.ctx, metav1.ListOptions{})
	g.NoError(err)
	leases := map[string]*claims.Lease{}
	for _, lease := range list.Items {
		leases[lease.Name] = &lease
	}
	return leases
}

func (g *game) refresh(a *actor) {
	helmReleases, err := g.admin.HelmReleases(g.namespace).List(g.ctx, metav1.ListOptions{})
	g.NoError(err)
	*a.cache = snapshot{leases: g.leases(), helmReleases: map[model.Ref]*v1.HelmRelease{}}
	for _, hr := range helmReleases.Items {
		a.cache.helmReleases[fluxv1.RefOf(hr.Key())] = &hr
	}
}

func (g *game) restart(a *actor) {
	if a.busy {
		a.step(crash)
	}
	a.crashed, a.mustRead = false, false
	g.refresh(a)
	a.manager = g.newManager(a.clients, a.cache, claims.Shard{})
}

// point edits the spec, and the actor's own watch shows it.
func (g *game) point(a *actor, source string) {
	patch := fmt.Appendf(nil, `{"spec":{"chart":{"path":%q}}}`, source)
	hr, err := g.admin.HelmReleases(g.namespace).Patch(g.ctx, a.ref.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	g.NoError(err)
	a.cache.helmReleases[a.ref] = hr
}

// restartWith has a new process begin a pass for the given source.
func (g *game) restartWith(a *actor, source string) {
	g.restart(a)
	g.point(a, source)
	a.begin(func() { a.pass(g.ctx) })
}

// move makes one random thing happen.
func (g *game) move() {
	a := g.anyActor()
	roll := g.random.IntN(100)
	switch {
	case a.cache.helmReleases[a.ref] == nil:
		g.create(a)
		g.restart(a)
	case roll < 15:
		g.refresh(a)
	case roll < 20:
		g.restart(a)
	case roll < 22:
		g.restart(a)
		a.runs = ""
		g.NoError(g.admin.HelmReleases(g.namespace).Delete(g.ctx, a.ref.Name, metav1.DeleteOptions{}))
		g.restart(a)
	case roll < 45:
		g.point(a, g.anySource())
		g.work(a)
	default:
		g.work(a)
	}
}

// work delivers a burst of requests, so that one actor often gets a whole pass in between
// two requests of another.
func (g *game) work(a *actor) {
	if !a.busy && g.random.IntN(6) == 0 {
		a.begin(func() { _ = a.manager.Sweep(g.ctx) })
	} else if !a.busy {
		a.begin(func() { a.pass(g.ctx) })
	}
	for requests := g.random.IntN(9); a.busy && requests > 0; requests-- {
		source, holder := g.aboutToChange(a)
		switch {
		case holder == a && a.pending.Method == http.MethodDelete && g.random.IntN(3) > 0:
			// A crash here leaves a stale claim behind, which another may then want.
			g.restart(a)
			other := g.anyActor()
			if other.cache.helmReleases[other.ref] != nil {
				g.restartWith(other, source)
			}
		case holder != nil && holder != a && g.random.IntN(3) > 0:
			// Chance alone would rarely have the holder turn back at just this moment.
			g.races++
			g.restartWith(holder, source)
			holder.finish()
			a.step(deliver)
		case g.random.IntN(10) == 0:
			a.step(loseReply)
		default:
			a.step(deliver)
		}
	}
}

func changesChartLease(request *http.Request) bool {
	return (request.Method == http.MethodPut || request.Method == http.MethodDelete) && strings.HasPrefix(path.Base(request.URL.Path), "helm-chart-")
}

// aboutToChange returns the source whose Lease the actor's next request updates or deletes,
// and the actor that holds it. That is nil for any other request, or if the holder is gone.
func (g *game) aboutToChange(a *actor) (source string, holder *actor) {
	if !changesChartLease(a.pending) {
		return "", nil
	}
	lease := g.leases()[path.Base(a.pending.URL.Path)]
	for _, each := range g.actors {
		if lease != nil && claims.HolderOf(lease) == each.ref && each.cache.helmReleases[each.ref] != nil {
			holder = each
		}
	}
	for _, each := range sources {
		if lease != nil && g.leaseOf(each) == lease.Name {
			source = each
		}
	}
	return source, holder
}

// checkHolders is the property: whoever runs a source has its Lease, so no two run it.
func (g *game) checkHolders(move int) {
	leases := g.leases()
	for _, a := range g.actors {
		if a.runs != "" {
			lease := leases[a.runs]
			g.True(lease != nil && claims.HolderOf(lease) == a.ref, "after move %d, %s runs a source that it has no claim on", move, a.ref)
		}
	}
}

// checkProgress lets every actor work undisturbed. Each wanted source must then be run,
// or be kept by a holder that was refused its new source and may still be running this one.
func (g *game) checkProgress() {
	for range len(g.actors) + 1 {
		for _, a := range g.actors {
			g.restart(a)
			a.begin(func() { a.pass(g.ctx) })
			a.finish()
		}
	}
	g.checkHolders(-1)
	inUse := sets.New[string]()
	for _, a := range g.actors {
		inUse.Insert(a.runs)
		g.refresh(a)
		if def := a.cache.HelmRelease(a.ref); def != nil && !def.Installed.IsZero() && claims.WasRefused(def) {
			for _, kept := range a.cache.LeasesOf(a.ref) {
				inUse.Insert(kept.Name)
			}
		}
	}
	for _, a := range g.actors {
		if hr := a.cache.helmReleases[a.ref]; hr != nil {
			g.True(inUse.Has(g.leaseOf(hr.Spec.Chart.Path)), "nobody has a use for the source that %s is kept from", a.ref)
		}
	}
}

func TestNoTwoHolders(t *testing.T) {
	t.Parallel()
	admin := startCluster(t)
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			g := newGame(t, admin, seed)
			for move := 0; move < 200 || g.races < 3; move++ {
				g.Less(move, 2000, "the game does not come to the race that it is for")
				g.move()
				g.checkHolders(move)
			}
			g.checkProgress()
		})
	}
	for holderFirst, winner := range map[bool]string{true: "holder", false: "contender"} {
		t.Run("the holder points back and the "+winner+" writes first", func(t *testing.T) {
			t.Parallel()
			newGame(t, admin, 0).pointBack(holderFirst)
		})
	}
}

// pointBack has a contender find a claim stale just as its holder wants it again.
func (g *game) pointBack(holderFirst bool) {
	holder, contender := g.actors[0], g.actors[1]
	g.create(holder)
	g.create(contender)
	g.restartWith(holder, "one")
	holder.finish()
	// It runs the other source and has written its status, but crashes before it gives the first up.
	g.restartWith(holder, "two")
	holder.runUntil(changesChartLease)
	g.restartWith(contender, "one")
	contender.runUntil(changesChartLease)
	g.True(holder.busy && contender.busy)
	g.restartWith(holder, "one")

	first, second := contender, holder
	if holderFirst {
		first, second = holder, contender
	}
	first.finish()
	second.finish()
	g.Equal(g.leaseOf("one"), first.runs)
	g.NotEqual(g.leaseOf("one"), second.runs)
	g.checkHolders(0)
}
