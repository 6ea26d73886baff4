package claims

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// snapshot is a Cache that is as stale as the test likes.
type snapshot struct {
	leases       map[string]*Lease
	helmReleases map[types.NamespacedName]*v1.HelmRelease
}

func (s *snapshot) Lease(name string) *Lease { return s.leases[name] }
func (s *snapshot) Leases() []*Lease {
	return slices.SortedFunc(maps.Values(s.leases), func(a, b *Lease) int { return strings.Compare(a.Name, b.Name) })
}
func (s *snapshot) LeasesOf(holder types.NamespacedName) []*Lease {
	return slices.DeleteFunc(s.Leases(), func(lease *Lease) bool { return HolderOf(lease) != holder })
}
func (s *snapshot) HelmRelease(key types.NamespacedName) *v1.HelmRelease { return s.helmReleases[key] }
func (s *snapshot) Covers(string) bool                                   { return true }

// fate is what the scheduler does with an actor's next request.
type fate int

const (
	deliver fate = iota
	loseReply
	crash
)

// actor is an operator process with one HelmRelease. It stops before every
// request, so the seed alone decides how the actors interleave.
type actor struct {
	key     types.NamespacedName
	clients *cluster.Clients
	cache   *snapshot
	manager *Manager
	// holds is the Lease on the strength of which it would install, or "".
	holds string

	next    http.RoundTripper
	busy    bool
	crashed bool
	resume  chan fate
	paused  chan struct{}
}

var errInjected = errors.New("injected fault")

func (a *actor) RoundTrip(request *http.Request) (*http.Response, error) {
	if a.crashed {
		return nil, errInjected
	}
	a.paused <- struct{}{}
	chosen := <-a.resume
	if a.crashed = chosen == crash; a.crashed {
		return nil, errInjected
	}
	response, err := a.next.RoundTrip(request)
	if err == nil && chosen == loseReply {
		response.Body.Close()
		return nil, errInjected
	}
	return response, err
}

func (a *actor) begin(work func()) {
	a.busy = true
	go func() {
		work()
		a.busy = false
		a.paused <- struct{}{}
	}()
	<-a.paused
}

func (a *actor) step(chosen fate) {
	a.resume <- chosen
	<-a.paused
}

// pass does with claims what the operator's pass does, in the same order.
func (a *actor) pass(ctx context.Context) {
	hr := a.cache.helmReleases[a.key]
	key, _ := a.manager.SourceKey(hr)
	err := a.manager.Acquire(ctx, hr, key)
	if _, refused := errors.AsType[*Conflict](err); err != nil && !refused {
		return
	}
	var keep []Key
	if a.holds = ""; err == nil {
		a.holds, keep = key.Lease, []Key{key}
	}
	status := fmt.Appendf(nil, `{"status":{"observedGeneration":%d}}`, hr.Generation)
	written, err := a.clients.HelmReleases(hr.Namespace).Patch(ctx, hr.Name, types.MergePatchType, status, metav1.PatchOptions{}, "status")
	if err == nil {
		a.cache.helmReleases[a.key] = written
		_ = a.manager.ReleaseExcept(ctx, a.key, keep...) // A fault here is part of the test.
	}
}

// game is one seed's actors and namespace.
type game struct {
	*require.Assertions
	ctx       context.Context
	admin     *cluster.Clients
	namespace string
	random    *rand.Rand
	actors    []*actor
}

var sources = []string{"one", "two"}

func (g *game) create(a *actor) {
	hr := &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: a.key.Name}}
	hr.Spec.Chart = v1.ChartSource{Git: "https://git.example.com/charts", Path: sources[g.random.IntN(len(sources))]}
	_, err := g.admin.HelmReleases(g.namespace).Create(g.ctx, hr, metav1.CreateOptions{})
	g.NoError(err)
}

func (g *game) refresh(a *actor) {
	leases, err := g.admin.Core.CoordinationV1().Leases(g.namespace).List(g.ctx, metav1.ListOptions{})
	g.NoError(err)
	helmReleases, err := g.admin.HelmReleases(g.namespace).List(g.ctx, metav1.ListOptions{})
	g.NoError(err)
	*a.cache = snapshot{leases: map[string]*Lease{}, helmReleases: map[types.NamespacedName]*v1.HelmRelease{}}
	for _, lease := range leases.Items {
		a.cache.leases[lease.Name] = &lease
	}
	for _, hr := range helmReleases.Items {
		a.cache.helmReleases[hr.Key()] = &hr
	}
}

func (g *game) restart(a *actor) {
	if a.busy {
		a.step(crash)
	}
	a.crashed = false
	g.refresh(a)
	a.manager = NewManager(Policy{scope: ScopeCluster}, a.clients, g.namespace, a.cache)
}

// point edits the spec, and the actor's own watch shows it.
func (g *game) point(a *actor, path string) {
	patch := fmt.Appendf(nil, `{"spec":{"chart":{"path":%q}}}`, path)
	hr, err := g.admin.HelmReleases(g.namespace).Patch(g.ctx, a.key.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	g.NoError(err)
	a.cache.helmReleases[a.key] = hr
}

// move makes one random thing happen. Work comes in bursts, so that one actor
// often gets a whole pass in between two requests of another.
func (g *game) move() {
	a := g.actors[g.random.IntN(len(g.actors))]
	hr := a.cache.helmReleases[a.key]
	switch roll := g.random.IntN(100); {
	case hr == nil:
		g.create(a)
		g.restart(a)
	case roll < 12:
		g.refresh(a)
	case roll < 20:
		g.restart(a)
	case roll < 22:
		g.restart(a)
		a.holds = ""
		g.NoError(g.admin.HelmReleases(g.namespace).Delete(g.ctx, a.key.Name, metav1.DeleteOptions{}))
		g.restart(a)
	case roll < 45:
		g.point(a, sources[1-slices.Index(sources, hr.Spec.Chart.Path)])
		g.work(a)
	default:
		g.work(a)
	}
}

func (g *game) work(a *actor) {
	if !a.busy && g.random.IntN(10) == 0 {
		a.begin(func() { _ = a.manager.Sweep(g.ctx) })
	} else if !a.busy {
		a.begin(func() { a.pass(g.ctx) })
	}
	for requests := g.random.IntN(5); a.busy && requests > 0; requests-- {
		if g.random.IntN(8) == 0 {
			a.step(loseReply)
		} else {
			a.step(deliver)
		}
	}
}

// checkHolders is the property: whoever would install has the Lease, so no two do.
func (g *game) checkHolders(move int) (holders int) {
	leases, err := g.admin.Core.CoordinationV1().Leases(g.namespace).List(g.ctx, metav1.ListOptions{})
	g.NoError(err)
	for _, a := range g.actors {
		if a.holds == "" {
			continue
		}
		holders++
		g.True(slices.ContainsFunc(leases.Items, func(lease Lease) bool { return lease.Name == a.holds && HolderOf(&lease) == a.key }),
			"after move %d, %s acts on a claim that is not its own", move, a.key)
	}
	return holders
}

// settle lets every actor work undisturbed. Each wanted source then has a holder.
func (g *game) settle() {
	wanted := map[string]bool{}
	for range 3 {
		for _, a := range g.actors {
			if g.restart(a); a.cache.helmReleases[a.key] == nil {
				continue
			}
			wanted[a.cache.helmReleases[a.key].Spec.Chart.Path] = true
			for a.begin(func() { a.pass(g.ctx) }); a.busy; {
				a.step(deliver)
			}
		}
	}
	g.Equal(len(wanted), g.checkHolders(-1))
}

func newGame(t *testing.T, admin *cluster.Clients, seed uint64) *game {
	g := &game{Assertions: require.New(t), ctx: t.Context(), admin: admin, random: rand.New(rand.NewPCG(seed, 0))}
	namespace, err := admin.Core.CoreV1().Namespaces().Create(g.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "game-"}}, metav1.CreateOptions{})
	g.NoError(err)
	g.namespace = namespace.Name
	for _, name := range []string{"a", "b", "c"} {
		a := &actor{key: types.NamespacedName{Namespace: g.namespace, Name: name}, cache: &snapshot{}, resume: make(chan fate), paused: make(chan struct{})}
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

func startCluster(t *testing.T) *cluster.Clients {
	local, err := rig.StartCluster(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(local.Stop)
	require.NoError(t, local.InstallCRD(t.Context()))
	return local.Clients
}

func TestNoTwoHolders(t *testing.T) {
	admin := startCluster(t)
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			g := newGame(t, admin, seed)
			for move := range 500 {
				g.move()
				g.checkHolders(move)
			}
			g.settle()
		})
	}
	for pointsBackFirst, winner := range map[bool]string{true: "holder", false: "contender"} {
		t.Run("the holder points back and the "+winner+" writes first", func(t *testing.T) {
			t.Parallel()
			newGame(t, admin, 0).pointBack(pointsBackFirst)
		})
	}
}

// pointBack has a contender find a claim stale just as its holder wants it again.
func (g *game) pointBack(holderFirst bool) {
	holder, contender := g.actors[0], g.actors[1]
	point := func(a *actor, path string) {
		g.restart(a)
		g.point(a, path)
		a.begin(func() { a.pass(g.ctx) })
	}
	run := func(a *actor, requests int) {
		for ; a.busy && requests != 0; requests-- {
			a.step(deliver)
		}
	}
	const all = -1
	g.create(holder)
	g.create(contender)
	point(holder, "wanted")
	run(holder, all)
	point(holder, "elsewhere")
	run(holder, 2) // It has the new claim and has written its status, and crashes.
	point(contender, "wanted")
	run(contender, 3) // It has tried to create, read the Lease, and read the holder.
	point(holder, "wanted")

	first, second := contender, holder
	if holderFirst {
		first, second = holder, contender
	}
	run(first, all)
	run(second, all)
	g.NotEmpty(first.holds)
	g.Empty(second.holds)
	g.checkHolders(0)
}
