package render

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

const (
	// extraChildAfter is how long a job waits for a busy child before another is started.
	// Most jobs take milliseconds, and a start costs as much as dozens of them.
	extraChildAfter = 250 * time.Millisecond
	// dispatchInterval is how often the pool looks at the time while jobs are waiting.
	dispatchInterval = 50 * time.Millisecond
)

// errPreempted is the cause of a job that was stopped to make room for others.
var errPreempted = errors.New("the render was stopped to make room for others")

// pool shares a few children between any number of jobs. There are never more than size
// of them, counting those that are idle, starting or being killed.
type pool struct {
	clock clock.Clock
	size  int
	// memory is what each child may use.
	memory int64
	// idleTime is how long a child without a job is kept.
	idleTime time.Duration
	// preemptAfter is how long a job may keep others waiting, or 0 for as long as it likes.
	// A job with a negative priority gets a third of that.
	preemptAfter time.Duration

	mu sync.Mutex
	// waiting is in the order of arrival, and running in that of admission.
	waiting, running []*ticket
	// idle ends with the child that was used last.
	idle    []*idleChild
	ticking bool
	// lastStart is when a new child last became ready.
	lastStart time.Time
}

// ticket is one job's place in a pool.
type ticket struct {
	priority func() int
	stop     context.CancelCauseFunc
	queuedAt time.Time
	// admitted is closed when the job may run. child is then an idle child, or nil.
	admitted chan struct{}
	child    *process
	// preemptAt is when the job may be stopped for others. It is zero until it has a child.
	preemptAt time.Time
}

type idleChild struct {
	*process
	// taken is closed when the child leaves the list of idle ones.
	taken chan struct{}
}

// run waits for a place and calls work with a child. Just before that it calls check, whose
// error ends the job. If the job is preempted, work's context ends with errPreempted.
func (p *pool) run(ctx context.Context, priority func() int, check func() error, work func(context.Context, *process) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t := &ticket{priority: priority, stop: stop, queuedAt: p.clock.Now(), admitted: make(chan struct{})}
	p.enter(t)
	defer p.leave(t)
	select {
	case <-t.admitted:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := check(); err != nil {
		return err
	}
	if err := p.equip(ctx, t); err != nil {
		return err
	}
	return work(ctx, t.child)
}

func (p *pool) enter(t *ticket) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = append(p.waiting, t)
	p.dispatch()
	if len(p.waiting) > 0 && !p.ticking {
		p.ticking = true
		go p.tick()
	}
}

// equip gives an admitted job a child that is alive, and starts the time after which
// the job may be preempted.
func (p *pool) equip(ctx context.Context, t *ticket) (err error) {
	if t.child != nil && t.child.hasExited() {
		t.child.kill()
		t.child = nil
	}
	isNew := t.child == nil
	if isNew {
		t.child, err = startProcess(ctx, p.clock, p.memory)
		if err != nil {
			return err
		}
	}
	allowed := p.preemptAfter
	if t.priority() < 0 {
		allowed /= 3
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.clock.Now()
	t.preemptAt = now.Add(allowed)
	if isNew {
		p.lastStart = now
	}
	return nil
}

func (p *pool) leave(t *ticket) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isThis := func(other *ticket) bool { return other == t }
	p.waiting, p.running = slices.DeleteFunc(p.waiting, isThis), slices.DeleteFunc(p.running, isThis)
	if t.child != nil {
		p.keep(t.child)
	}
	p.dispatch()
}

// keep makes a child an idle one. The caller holds mu.
func (p *pool) keep(child *process) {
	if p.idleTime == 0 || child.hasExited() {
		child.kill()
		return
	}
	idle := &idleChild{child, make(chan struct{})}
	p.idle = append(p.idle, idle)
	timer := p.clock.NewTimer(p.idleTime)
	go func() {
		defer timer.Stop()
		select {
		case <-idle.taken:
		case <-timer.C():
			p.killIdle(func(other *idleChild) bool { return other == idle })
		}
	}()
}

// killIdle ends the idle children that match. It holds mu meanwhile, so that no new
// child is started before their memory is free.
func (p *pool) killIdle(matches func(*idleChild) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(idle *idleChild) bool {
		if !matches(idle) {
			return false
		}
		close(idle.taken)
		idle.kill()
		return true
	})
}

// tick dispatches for as long as jobs wait, since what dispatch does depends on the time.
func (p *pool) tick() {
	for again := true; again; {
		<-p.clock.After(dispatchInterval)
		p.mu.Lock()
		p.dispatch()
		p.ticking = len(p.waiting) > 0
		again = p.ticking
		p.mu.Unlock()
	}
}

// dispatch admits waiting jobs while there is room, or else makes room. The caller holds mu.
func (p *pool) dispatch() {
	now := p.clock.Now()
	for len(p.waiting) > 0 {
		switch {
		case len(p.running) == p.size:
			p.preemptNewest(now)
			return
		case len(p.idle) == 0 && len(p.running) > 0 && !p.needsExtraChild(now):
			return
		}
		p.admitNext()
	}
}

// needsExtraChild reports whether jobs have waited long for children that are at work.
// Waiting for a child to start does not count: a second start would only slow it down.
func (p *pool) needsExtraChild(now time.Time) bool {
	for _, t := range p.running {
		if t.preemptAt.IsZero() {
			return false
		}
	}
	return now.Sub(p.waiting[0].queuedAt) >= extraChildAfter && now.Sub(p.lastStart) >= extraChildAfter
}

// preemptNewest stops the job that was admitted last, if its time is up. The older ones
// have done more work, and are left to finish or to reach the limit.
func (p *pool) preemptNewest(now time.Time) {
	newest := p.running[len(p.running)-1]
	if p.preemptAfter > 0 && !newest.preemptAt.IsZero() && !now.Before(newest.preemptAt) {
		newest.stop(errPreempted)
	}
}

// admitNext admits the first of the waiting jobs that have the highest priority.
func (p *pool) admitNext() {
	next, highest := 0, p.waiting[0].priority()
	for i, t := range p.waiting {
		if priority := t.priority(); priority > highest {
			next, highest = i, priority
		}
	}
	t := p.waiting[next]
	p.waiting, p.running = slices.Delete(p.waiting, next, next+1), append(p.running, t)
	if last := len(p.idle) - 1; last >= 0 {
		close(p.idle[last].taken)
		t.child, p.idle = p.idle[last].process, p.idle[:last]
	}
	close(t.admitted)
}
