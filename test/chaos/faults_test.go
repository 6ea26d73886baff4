//go:build linux

package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/test/rig"
)

type fault struct {
	name string
	// share is how often it comes in one deck.
	share int
	// ends is set if it may end an operator's process.
	ends bool
	// strike lets so many writes pass first.
	strike func(r *run, skip int)
}

var faults = []fault{
	{"kill", 10, true, (*run).kill},
	{"paused leader", 3, true, (*run).pauseLeader},
	{"stalled write", 2, true, (*run).stallWrite},
	{"API server restart", 1, true, func(r *run, skip int) { r.restart(r.local, skip) }},
	{"etcd restore", 1, true, (*run).restoreEtcd},
	{"remote API server restart", 1, true, func(r *run, skip int) { r.restart(r.remote, skip) }},
	{"dropped reply", 12, false, func(r *run, skip int) { r.holdWrite(skip).release(rig.DropReply) }},
	{"storage error", 4, false, func(r *run, skip int) { r.holdWrite(skip).release(rig.FailStorage) }},
	{"429s", 3, false, func(r *run, skip int) { r.spoilRequests(rig.Throttle, skip) }},
	{"slow replies", 3, false, func(r *run, skip int) { r.spoilRequests(rig.DelayReply, skip) }},
	{"deleted Leases", 3, false, (*run).deleteLeases},
	{"emptied cache", 2, false, (*run).emptyCache},
	{"full disk", 2, false, (*run).fillDisk},
	{"killed render child", 2, false, (*run).killRenderChild},
	{"git stall", 1, false, (*run).stallGit},
}

func deckOf(all []fault, onlySurvivable bool) (deck []fault) {
	for _, each := range all {
		if !onlySurvivable || !each.ends {
			deck = append(deck, slices.Repeat([]fault{each}, each.share)...)
		}
	}
	return deck
}

// inject deals the deck again and again, so that a run of its size meets every fault.
func (r *run) inject(random *rand.Rand, deck []fault, count int, injected map[string]int) {
	for i := range count {
		if i%len(deck) == 0 {
			random.Shuffle(len(deck), func(a, b int) { deck[a], deck[b] = deck[b], deck[a] })
		}
		next := deck[i%len(deck)]
		r.note(entry{fault: next.name})
		next.strike(r, random.IntN(30))
		injected[next.name]++
	}
}

// changePace is how often a user makes a change while a fault waits to strike.
const changePace = 300 * time.Millisecond

// changeUntil has users make changes until something has happened.
func (r *run) changeUntil(what string, happened func() bool) {
	deadline, next := time.Now().Add(rig.Patience), time.Now()
	for !happened() {
		r.True(time.Now().Before(deadline), "gave up waiting for %s", what)
		if time.Now().After(next) {
			r.change()
			next = time.Now().Add(changePace)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// heldWrite is one of an operator's writes that has yet to reach the API server. A fault
// that strikes now does so in the middle of real work.
type heldWrite struct {
	from process
	fate chan rig.Fate
}

func (h heldWrite) release(fate rig.Fate) { h.fate <- fate }

func (r *run) holdWrite(skip int) heldWrite {
	var writes atomic.Int64
	caught := make(chan heldWrite, 1)
	r.traffic.intercept(func(q request) rig.Fate {
		if !q.isWork || writes.Add(1) != int64(skip)+1 {
			return rig.Forward
		}
		held := heldWrite{q.from, make(chan rig.Fate, 1)}
		caught <- held
		select {
		case fate := <-held.fate:
			return fate
		case <-r.ctx.Done():
			return rig.Refuse
		}
	})
	r.changeUntil("a write", func() bool { return len(caught) > 0 })
	r.traffic.intercept(nil)
	return <-caught
}

// signal is for a process that this one has started. It may have ended by itself a moment ago.
func (r *run) signal(pid int, signal syscall.Signal) {
	if err := syscall.Kill(pid, signal); !errors.Is(err, syscall.ESRCH) {
		r.NoError(err)
	}
}

func (r *run) kill(skip int) {
	held := r.holdWrite(skip)
	r.signal(held.from.pid, syscall.SIGKILL)
	held.release(rig.Refuse)
}

func (r *run) awaitSuccessorOf(former process) {
	r.changeUntil("another leader", func() bool { return r.traffic.leaderOf(former.shard) != former })
}

// pauseLeader freezes a leader until another has taken over. It wakes up to the replies to
// all its writes, so each of its passes goes straight on to the next.
func (r *run) pauseLeader(skip int) {
	held := r.holdWrite(skip)
	// A write that has passed the fence and not yet left the process would be sent on waking, and
	// nothing could stop it. So the writes are held until the process has no more to make.
	var lastWrite atomic.Int64
	lastWrite.Store(time.Now().UnixNano())
	frozen := make(chan struct{})
	r.traffic.intercept(func(q request) rig.Fate {
		if q.from == held.from {
			lastWrite.Store(time.Now().UnixNano())
			<-frozen
		}
		return rig.Forward
	})
	for time.Since(time.Unix(0, lastWrite.Load())) < 200*time.Millisecond {
		time.Sleep(10 * time.Millisecond)
	}
	r.signal(held.from.pid, syscall.SIGSTOP)
	defer r.signal(held.from.pid, syscall.SIGCONT)
	close(frozen)
	held.release(rig.Forward)
	r.awaitSuccessorOf(held.from)
	r.holdWrite(skip).release(rig.Forward)
}

// stallWrite holds a write, and the leader's renewals, until another process leads. The write
// then goes on to the API server, unless its sender has withdrawn it.
func (r *run) stallWrite(skip int) {
	held := r.holdWrite(skip)
	r.traffic.intercept(func(q request) rig.Fate {
		if q.from == held.from && q.isElection {
			return rig.Refuse
		}
		return rig.Forward
	})
	r.awaitSuccessorOf(held.from)
	r.holdWrite(skip).release(rig.Forward)
	held.release(rig.Forward)
}

func (r *run) restart(s *site, skip int) {
	held := r.holdWrite(skip)
	s.KillAPIServer()
	r.note(entry{lostAudit: true})
	held.release(rig.Forward)
	r.NoError(s.StartAPIServer(r.ctx))
	r.NoError(s.awaitServed(r.ctx))
}

// restoreEtcd takes the operator's own cluster back by some changes. The users then apply their specs again.
func (r *run) restoreEtcd(skip int) {
	r.onlyEdits = true
	defer func() { r.onlyEdits = false }()
	r.NoError(rig.Until(r.ctx, r.checkHelmReleases))
	snapshot := filepath.Join(r.local.dir, "snapshot")
	defer os.RemoveAll(snapshot)
	held := r.holdWrite(skip)
	r.note(entry{snapshot: true})
	r.NoError(r.local.SnapshotEtcd(snapshot))
	held.release(rig.Forward)

	held = r.holdWrite(30 + skip)
	r.local.Stop()
	r.note(entry{lostAudit: true, restored: true})
	held.release(rig.Refuse)
	r.NoError(r.local.RestoreEtcd(r.ctx, snapshot))
	r.NoError(r.local.awaitServed(r.ctx))
	r.NoError(r.local.startKubelet(r.ctx))
	r.startSources()
	for _, rel := range r.releases {
		r.edit(rel, "edit")
	}
}

// spoilRequests gives one fate to the next twenty requests, whichever they are.
func (r *run) spoilRequests(fate rig.Fate, skip int) {
	held := r.holdWrite(skip)
	var spoiled atomic.Int64
	r.traffic.intercept(func(q request) rig.Fate {
		if q.isElection || spoiled.Add(1) > 20 {
			return rig.Forward
		}
		return fate
	})
	held.release(fate)
	r.changeUntil("twenty requests", func() bool { return spoiled.Load() >= 20 })
	r.traffic.intercept(nil)
}

// deleteLeases deletes the claims of one kind, for all releases.
func (r *run) deleteLeases(skip int) {
	held := r.holdWrite(skip)
	defer held.release(rig.Forward)
	kind := []claims.Kind{claims.Release, claims.Chart}[skip%2]
	r.NoError(r.local.Core.CoordinationV1().Leases(home).DeleteCollection(r.ctx, metav1.DeleteOptions{},
		metav1.ListOptions{LabelSelector: claims.KindLabel + "=" + string(kind)}))
}

func (r *run) emptyCache(skip int) {
	held := r.holdWrite(skip)
	defer held.release(rig.Forward)
	for _, operator := range r.replicas.all() {
		if operator.PID() == held.from.pid {
			// This fails if the operator writes there meanwhile, and has then removed a part.
			_ = os.RemoveAll(filepath.Join(operator.Dir, "cache"))
		}
	}
}

// fillDisk lets a leader write no byte to any file, while a commit arrives. Unlike a real full disk that needs no root.
func (r *run) fillDisk(skip int) {
	held := r.holdWrite(skip)
	var before unix.Rlimit
	limited := unix.Prlimit(held.from.pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 0, Max: unix.RLIM_INFINITY}, &before)
	held.release(rig.Forward)
	r.commit(r.repos[skip%len(r.repos)])
	r.holdWrite(20 + skip).release(rig.Forward)
	if err := errors.Join(limited, unix.Prlimit(held.from.pid, unix.RLIMIT_FSIZE, &before, nil)); !errors.Is(err, unix.ESRCH) {
		r.NoError(err)
	}
}

// killRenderChild strikes at a child that is in the middle of a render.
func (r *run) killRenderChild(int) {
	r.changeUntil("a render", func() bool {
		for _, operator := range r.replicas.all() {
			for _, child := range childrenOf(operator.PID()) {
				threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", child.PID))
				if slices.ContainsFunc(threads, isRunning) {
					r.signal(child.PID, syscall.SIGKILL)
					return true
				}
			}
		}
		return false
	})
}

func isRunning(statFile string) bool {
	var id int
	var name, state string
	stat, _ := os.ReadFile(statFile) // A thread that has ended is not running.
	_, _ = fmt.Sscan(string(stat), &id, &name, &state)
	return state == "R"
}

// stallGit keeps the server silent until an operator has given up on a request.
func (r *run) stallGit(int) {
	var abandoned atomic.Bool
	r.git.Intercept(func(w http.ResponseWriter, request *http.Request, git http.Handler) {
		rig.Stall(w, request, git)
		abandoned.Store(true)
	})
	r.changeUntil("a fetch to be given up", abandoned.Load)
	r.git.Intercept(nil)
}
