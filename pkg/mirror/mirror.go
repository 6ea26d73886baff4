package mirror

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fluxcd/pkg/git"
	"k8s.io/utils/lru"
)

// mirror polls one remote. One goroutine does all of its network and disk
// writes, so a slow server delays nobody else.
type mirror struct {
	remote  Remote
	options Options
	store   *store
	lookups *lru.Cache
	stop    context.CancelFunc
	wake    chan struct{}
	done    chan struct{}

	mu        sync.Mutex
	followers map[*Follower]struct{}
	// resolved is the outcome of the last refresh, which began at startedAt.
	resolved  map[Ref]resolution
	startedAt time.Time
	// published is closed, and replaced, whenever resolved is.
	published chan struct{}
	// underway is the refresh in progress, if any.
	underway *refresh
}

// resolution is the commit that a ref names, or why it names none.
type resolution struct {
	commit *git.Commit
	err    error
}

func (r resolution) String() string {
	if r.commit == nil {
		return fmt.Sprint(r.err)
	}
	if tag := r.commit.ReferencingTag; tag != nil {
		return tag.Hash.String()
	}
	return r.commit.Hash.String()
}

type refresh struct {
	startedAt time.Time
	refs      map[Ref]resolution
}

func newMirror(remote Remote, options Options, stop context.CancelFunc) *mirror {
	return &mirror{
		remote: remote, options: options, stop: stop,
		store:     &store{parent: options.Dir},
		lookups:   lru.New(lookupsKept),
		wake:      make(chan struct{}, 1),
		done:      make(chan struct{}),
		followers: map[*Follower]struct{}{},
		published: make(chan struct{}),
	}
}

func (m *mirror) add(follower *Follower) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.followers[follower] = struct{}{}
}

func (m *mirror) remove(follower *Follower) (left int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.followers, follower)
	return len(m.followers)
}

func (m *mirror) refreshSoon() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// lookup returns the ref's last resolution and whether it is recent enough.
// next is closed when another one is published.
func (m *mirror) lookup(ref Ref, notBefore time.Time) (found resolution, fresh bool, next <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, known := m.resolved[ref]
	return found, known && !m.startedAt.Before(notBefore), m.published
}

// demand makes sure that a refresh which serves the caller has happened, is
// under way or is about to start.
func (m *mirror) demand(ref Ref, notBefore time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range []*refresh{m.underway, {m.startedAt, m.resolved}} {
		if r == nil || r.startedAt.Before(notBefore) {
			continue
		}
		if _, included := r.refs[ref]; included {
			return
		}
	}
	m.refreshSoon()
}

func (m *mirror) run(ctx context.Context) {
	defer close(m.done)
	defer m.store.discard()

	schedule, pause := pollSchedule{interval: m.options.PollInterval}, m.options.PollInterval
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.wake:
		case <-time.After(pause):
		}
		refs, started := m.begin(), time.Now()
		resolved, err := m.fetchSafely(ctx, slices.Collect(maps.Keys(refs)))
		if ctx.Err() != nil {
			return
		}
		if m.options.OnFetch != nil {
			m.options.OnFetch(time.Since(started), err)
		}
		pause = schedule.pauseAfter(err, time.Now())
		if err != nil {
			for ref := range refs {
				refs[ref] = resolution{err: fmt.Errorf("fetching %s: %w", m.remote, err)}
			}
		}
		maps.Copy(refs, resolved)
		m.publish(refs)
	}
}

// begin notes the start of a refresh and returns the refs that it must resolve.
func (m *mirror) begin() map[Ref]resolution {
	m.mu.Lock()
	defer m.mu.Unlock()
	// This refresh also answers whoever asked since the mirror woke.
	select {
	case <-m.wake:
	default:
	}
	refs := map[Ref]resolution{}
	for follower := range m.followers {
		refs[follower.ref] = resolution{}
	}
	m.underway = &refresh{startedAt: time.Now(), refs: maps.Clone(refs)}
	return refs
}

// fetchSafely keeps a panic over a malformed repository from ending the process.
func (m *mirror) fetchSafely(ctx context.Context, refs []Ref) (resolved map[Ref]resolution, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			m.store.discard()
			err = fmt.Errorf("the repository could not be read: %v", cause)
		}
	}()
	return m.fetch(ctx, refs)
}

func (m *mirror) publish(refs map[Ref]resolution) {
	m.mu.Lock()
	var moved []*Follower
	for follower := range m.followers {
		// A ref's first resolution counts as a change, because the follower that asked for it
		// may have stopped waiting.
		if m.resolved[follower.ref].String() != refs[follower.ref].String() {
			moved = append(moved, follower)
		}
	}
	m.resolved, m.startedAt, m.underway = refs, m.underway.startedAt, nil
	close(m.published)
	m.published = make(chan struct{})
	m.mu.Unlock()

	for _, follower := range moved {
		follower.onChange()
	}
}
