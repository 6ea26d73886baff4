package render

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/utils/clock"
)

const (
	// DefaultTimeout is the default of Options.Timeout.
	DefaultTimeout = 30 * time.Second
	// DefaultMemory is the default of Options.Memory.
	DefaultMemory = 512 << 20
	// MinMemory is the least Options.Memory with which ordinary charts render.
	MinMemory = 64 << 20
)

// idleTime is how long a child is kept for the next job.
const idleTime = time.Minute

// Options configures a Renderer. Zero values mean the defaults.
type Options struct {
	// Timeout limits the time that a child works on one job. Waiting for a child, and the
	// parent's lookups and fetches, do not count.
	Timeout time.Duration
	// Memory limits the bytes that a child may hold.
	Memory int64
	// Fetch reads what a $ref in a schema names. If it is nil, such a $ref is an error.
	Fetch func(ctx context.Context, url string) ([]byte, error)
	Clock clock.Clock
}

// Renderer renders charts in child processes. It is safe for concurrent use.
//
// Every job starts in the pool for ordinary jobs, whose children have a quarter of the
// memory. A job that needs more, or that keeps others waiting there, starts over in the
// pool for large jobs, which runs one at a time. So however many jobs never end, they
// delay an ordinary one only briefly, and the memory of all children stays bounded.
type Renderer struct {
	options         Options
	ordinary, large *pool
	priorities      priorities
	failures        *failures

	// closed ends all jobs. Each holds inUse for reading, which is how Close waits for them.
	closed context.Context
	close  context.CancelFunc
	inUse  sync.RWMutex
}

// errClosed is a context.Canceled, because it comes when the operator stops.
var errClosed = fmt.Errorf("rendering has been shut down: %w", context.Canceled)

// New returns a Renderer. It starts no process until there is a job.
func New(options Options) *Renderer {
	options.Timeout, options.Memory = cmp.Or(options.Timeout, DefaultTimeout), cmp.Or(options.Memory, DefaultMemory)
	if options.Clock == nil {
		options.Clock = clock.RealClock{}
	}
	r := &Renderer{
		options: options,
		ordinary: &pool{
			clock: options.Clock, size: 2, memory: max(options.Memory/4, min(options.Memory, MinMemory)),
			idleTime: idleTime, preemptAfter: min(options.Timeout, DefaultTimeout) / 10,
		},
		large:      &pool{clock: options.Clock, size: 1, memory: options.Memory},
		priorities: newPriorities(),
		failures:   newFailures(options.Clock),
	}
	r.closed, r.close = context.WithCancel(context.Background())
	return r
}

// Close ends all jobs, and returns when all children are gone.
func (r *Renderer) Close() {
	r.close()
	r.inUse.Lock()
	defer r.inUse.Unlock()
	r.ordinary.killIdle(func(*idleChild) bool { return true })
}

// Render renders one revision. If a Lookup fails, the error wraps that Lookup's. A render
// that takes long gives up its worker slot, and can then be interrupted like any wait.
func (r *Renderer) Render(ctx context.Context, request Request) (*Result, error) {
	needs, has := request.Chart.Metadata.KubeVersion, request.Capabilities.KubeVersion.GitVersion
	if request.Variant == 0 && needs != "" && !chartutil.IsCompatibleRange(needs, has) {
		return nil, fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", needs, has)
	}
	t, err := newTask(request.Resolved, &revision{
		Name: request.Name, Namespace: request.Namespace, Number: request.Revision, IsInstall: request.IsInstall,
		Capabilities: request.Capabilities, Variant: request.Variant, Rendering: request.Rendering,
	}, request.PostRenderers)
	if err != nil {
		return nil, err
	}
	t.lookup = request.Lookup
	answer, err := r.do(ctx, t)
	if err != nil {
		return nil, err
	}
	return answer.Result, nil
}
