package mirror

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/base/cachedir"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// defaultMaxSize is above what the large git hosts allow in one push.
const defaultMaxSize = 4 << 30

// Options configure a Set.
type Options struct {
	// Dir holds the mirrors. A new Set deletes those that an earlier one left
	// there, and nothing else. The folder is made again if it is removed.
	Dir string
	// PollInterval is the time between two looks at a repository's refs.
	PollInterval time.Duration
	// Timeout is how long a server may stay silent. A transfer that brings
	// 1 KiB a second may take longer.
	Timeout time.Duration
	// MaxSize is the most bytes that one fetch may bring; 4 GiB if zero.
	MaxSize int64

	// Home holds the .ssh and .netrc that serve a Remote without credentials,
	// and Root the system's key files. Either is unused if empty.
	Home, Root string
	// AllowLinkLocal allows servers at link-local addresses.
	AllowLinkLocal bool
	// AllowHTTPCredentials sends credentials over plain HTTP beyond loopback.
	AllowHTTPCredentials bool
	// OnFetch, if set, is told of each look at a repository.
	OnFetch func(took time.Duration, err error)

	pauses *transport.Pauses
}

func (o Options) network() transport.Network {
	return transport.Network{Dialer: transport.Dialer{AllowLinkLocal: o.AllowLinkLocal}, Timeout: o.Timeout, Pauses: o.pauses}
}

// Set is a collection of mirrors. A mirror exists while someone follows it.
type Set struct {
	options Options
	running sync.WaitGroup

	mu      sync.Mutex
	mirrors map[string]*mirror
}

// NewSet returns an empty Set.
func NewSet(options Options) (*Set, error) {
	// What a killed process left may be half written, and may be unwanted by now.
	if err := cachedir.Sweep(options.Dir, isOlderMirror); err != nil {
		return nil, err
	}
	options.pauses = &transport.Pauses{}
	if options.MaxSize == 0 {
		options.MaxSize = defaultMaxSize
	}
	return &Set{options: options, mirrors: map[string]*mirror{}}, nil
}

// Follow starts to track a ref. onChange runs, on another goroutine, whenever
// the ref moves or its error changes; it must not block.
func (s *Set) Follow(remote Remote, ref Ref, onChange func()) *Follower {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.mirrors[remote.id]
	if m == nil {
		ctx, stop := context.WithCancel(context.Background())
		m = newMirror(remote, s.options, stop)
		s.mirrors[remote.id] = m
		s.running.Go(func() { m.run(ctx) })
	}
	follower := &Follower{set: s, mirror: m, ref: ref, onChange: onChange}
	m.add(follower)
	return follower
}

func (s *Set) unfollow(follower *Follower) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := follower.mirror
	if m.remove(follower) == 0 && s.mirrors[m.remote.id] == m {
		delete(s.mirrors, m.remote.id)
		m.stop()
	}
}

// Refresh makes every mirror look at its repository now. It does not wait.
func (s *Set) Refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.mirrors {
		m.refreshSoon()
	}
}

// RefreshRepository is Refresh for the mirrors of the repositories at the given
// URLs, however those are spelt. It returns how many there are.
func (s *Set) RefreshRepository(urls ...string) (mirrors int) {
	var names []string
	for _, raw := range urls {
		if u, err := address.Git(raw); err == nil {
			names = append(names, address.Canonical(u))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.mirrors {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, address.Canonical(m.remote.url)) }) {
			m.refreshSoon()
			mirrors++
		}
	}
	return mirrors
}

// Len is the number of mirrors.
func (s *Set) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.mirrors)
}

// Close stops all mirrors and removes them from the disk.
func (s *Set) Close() {
	s.mu.Lock()
	for _, m := range s.mirrors {
		m.stop()
	}
	clear(s.mirrors)
	s.mu.Unlock()
	s.running.Wait()
}
