package chaos

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/helmoperator/helm-operator/test/rig"
)

type fault string

const (
	kill       fault = "kill"
	dropReply  fault = "dropped reply"
	failEtcd   fault = "storage error"
	stallGit   fault = "git stall"
	restartAPI fault = "API server restart"
)

// deck is dealt again and again, so that even a short run meets every fault.
var deck = slices.Concat(
	slices.Repeat([]fault{kill}, 7), slices.Repeat([]fault{dropReply}, 8),
	[]fault{failEtcd, failEtcd, stallGit, stallGit, restartAPI})

// changePace is how often a user makes a change while a fault waits to strike.
const changePace = 250 * time.Millisecond

// trap holds one of the operator's writes, so that each fault strikes in the
// middle of real work.
type trap struct {
	writesToGo int
	sprung     chan struct{}
	fate       chan rig.Fate
}

func (r *run) judge(request *http.Request) rig.Fate {
	if request.Method == http.MethodGet || strings.Contains(request.URL.Path, "/events") {
		return rig.Forward
	}
	if request.Method == http.MethodDelete {
		r.checkDeletion(request.URL.Path)
	}
	r.mu.Lock()
	caught := r.trap
	if caught == nil || caught.writesToGo > 0 {
		if caught != nil {
			caught.writesToGo--
		}
		r.mu.Unlock()
		return rig.Forward
	}
	r.trap = nil
	r.mu.Unlock()
	close(caught.sprung)
	return <-caught.fate
}

func (r *run) injectFaults(random *rand.Rand) map[fault]int {
	injected := map[fault]int{}
	hand := slices.Clone(deck)
	for i := range *faultCount {
		if i%len(hand) == 0 {
			random.Shuffle(len(hand), func(a, b int) { hand[a], hand[b] = hand[b], hand[a] })
		}
		next := hand[i%len(hand)]
		if next == stallGit {
			r.stallGit()
		} else {
			r.strikeWrite(next, random.IntN(40))
		}
		injected[next]++
	}
	return injected
}

// strikeWrite lets so many writes pass, and strikes at the next.
func (r *run) strikeWrite(with fault, skip int) {
	set := &trap{writesToGo: skip, sprung: make(chan struct{}), fate: make(chan rig.Fate, 1)}
	r.mu.Lock()
	r.trap = set
	r.mu.Unlock()
	r.changeUntil(set.sprung)

	switch with {
	case dropReply:
		set.fate <- rig.DropReply
	case failEtcd:
		set.fate <- rig.FailStorage
	case kill:
		r.operator.Kill()
		set.fate <- rig.Refuse
		r.NoError(r.operator.Start(r.ctx))
	case restartAPI:
		r.cluster.KillAPIServer()
		set.fate <- rig.Forward
		r.NoError(r.cluster.StartAPIServer(r.ctx))
		r.NoError(r.cluster.InstallCRD(r.ctx))
		r.NoError(rig.Until(r.ctx, r.checkFluxServed))
	}
}

// stallGit keeps the server silent until the operator has given up on a request.
func (r *run) stallGit() {
	abandoned := make(chan struct{})
	note := sync.OnceFunc(func() { close(abandoned) })
	r.git.Intercept(func(w http.ResponseWriter, request *http.Request, git http.Handler) {
		rig.Stall(w, request, git)
		note()
	})
	r.changeUntil(abandoned)
	r.git.Intercept(nil)
}

func (r *run) changeUntil(done <-chan struct{}) {
	deadline := time.After(rig.Patience)
	for {
		r.change()
		select {
		case <-done:
			return
		case <-deadline:
			r.FailNow("the operator has stopped working")
		case <-time.After(changePace):
		}
	}
}
