//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/helmoperator/helm-operator/internal/server/election"
	"github.com/helmoperator/helm-operator/test/rig"
)

var shards = []string{"a", "b"}

const shardFlag = "--watch-label-selector=shard="

// replicas runs two operators for each shard, and starts each again when it ends, as a kubelet would.
type replicas struct {
	stop func() (problems []string)

	mu sync.Mutex
	// ready has the processes that have started, by their ids.
	ready    map[int]*rig.Operator
	logs     strings.Builder
	problems []string
}

func startReplicas(ctx context.Context, binary, kubeconfig, dir string) *replicas {
	r := &replicas{ready: map[int]*rig.Operator{}}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for i := range 2 * len(shards) {
		running.Go(func() {
			for ctx.Err() == nil {
				// The ticker never fires: it would paper over a change that was missed.
				r.runOnce(ctx, &rig.Operator{Binary: binary, Kubeconfig: kubeconfig, Dir: filepath.Join(dir, fmt.Sprint("replica", i)), Args: []string{
					"--apis=flux-v1,flux-v2", "--charts-sync-interval=1h", "--git-poll-interval=2s", "--git-timeout=2s", "--retry-backoff=200ms",
					"--min-retry-delay=200ms", "--max-retry-delay=5s", shardFlag + shards[i%len(shards)],
					"--enable-leader-election", "--leader-election-lease-duration=6s", "--leader-election-renew-deadline=4s", "--leader-election-retry-period=500ms",
				}})
			}
		})
	}
	r.stop = func() []string {
		cancel()
		running.Wait()
		return r.problems
	}
	return r
}

func (r *replicas) runOnce(ctx context.Context, operator *rig.Operator) {
	err := operator.Start(ctx)
	if operator.Process == nil {
		return
	}
	if err == nil {
		r.mu.Lock()
		r.ready[operator.PID()] = operator
		r.mu.Unlock()
		for ctx.Err() == nil && !operator.Ended() {
			time.Sleep(50 * time.Millisecond)
		}
	}
	code, log := operator.Terminate(), operator.Log()

	r.mu.Lock()
	delete(r.ready, operator.PID())
	fmt.Fprintf(&r.logs, "=== process %d, which ended with %d\n%s", operator.PID(), code, log)
	for _, alarm := range []string{"DATA RACE", "panic"} {
		if _, after, found := strings.Cut(log, alarm); found {
			r.problems = append(r.problems, fmt.Sprintf("%s%.6000s", alarm, after))
		}
	}
	// A process may fail to start, or to begin leading, while the API server is away. Later it may end
	// only as a deposed leader, or by a signal.
	if err == nil && code > 0 && !strings.Contains(log, election.ErrDeposed.Error()) && !strings.Contains(log, "helm-operator: listing ") {
		r.problems = append(r.problems, fmt.Sprintf("process %d ended with %d:\n%s", operator.PID(), code, log[max(0, len(log)-1000):]))
	}
	r.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		time.Sleep(time.Second)
	}
}

func (r *replicas) all() []*rig.Operator {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.ready))
}

// footprint is what a process holds at rest.
type footprint struct{ goroutines, files, heapMiB float64 }

// footprints returns those of the leaders, by their ids.
func (r *replicas) footprints(in *run) map[int]footprint {
	found := map[int]footprint{}
	for _, operator := range r.all() {
		leads, leadsErr := operator.Metric("leader")
		goroutines, goroutinesErr := operator.RawMetric("go_goroutines")
		files, filesErr := operator.RawMetric("process_open_fds")
		// The heap's next goal follows what was live at the last collection, and not the garbage since.
		heap, heapErr := operator.RawMetric("go_memstats_next_gc_bytes")
		in.NoError(errors.Join(leadsErr, goroutinesErr, filesErr, heapErr))
		if leads == 1 {
			found[operator.PID()] = footprint{goroutines, files, heap / (1 << 20)}
		}
	}
	return found
}

// checkFlat compares the leaders before and after some work. On a busy machine a renewal can take longer
// than the short term of these leaders. If both have ended that way, no leak could show, and the work is done again.
func (r *run) checkFlat(work func()) {
	for range 3 {
		before := r.replicas.footprints(r)
		work()
		var compared bool
		for pid, is := range r.replicas.footprints(r) {
			if was, hasLed := before[pid]; hasLed {
				r.checkGrowth(was, is)
				compared = true
			}
		}
		if compared {
			return
		}
		r.t.Log("both leaders were replaced, so the second half is repeated")
	}
	r.Fail("no leader lasted through the second half")
}

// checkGrowth leaves room for the mirrors, connections and watches that come and go with the releases of a shard.
func (r *run) checkGrowth(was, is footprint) {
	r.t.Logf("a leader had %+.0f, and then %+.0f", was, is)
	r.LessOrEqual(is.goroutines, was.goroutines+60, "goroutines")
	r.LessOrEqual(is.files, was.files+15, "open files")
	r.LessOrEqual(is.heapMiB, was.heapMiB*1.5, "the heap")
}
