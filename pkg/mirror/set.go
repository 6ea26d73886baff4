// Package mirror keeps bare copies of git repositories on disk, follows refs
// in them, and reads files from their commits. It needs no git program.
package mirror

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/fluxcd/pkg/git"

	"github.com/helmoperator/helm-operator/internal/address"
)

// Options configure a Set.
type Options struct {
	// Dir holds the mirrors. The Set owns it and empties it when it starts.
	Dir string
	// PollInterval is the time between two looks at a repository's refs.
	PollInterval time.Duration
	// Timeout is how long a server may stay silent. A transfer that makes
	// progress may take longer.
	Timeout time.Duration
}

// Remote is a repository and the credentials to read it with. Remotes that
// differ in either never share a mirror.
type Remote struct {
	url  *url.URL
	auth *git.AuthOptions
	id   string
}

// NewRemote checks a URL and the data of its credentials Secret, which may be nil.
func NewRemote(rawURL string, secret map[string][]byte) (Remote, error) {
	u, err := address.Git(rawURL)
	if err != nil {
		return Remote{}, err
	}
	if u.Scheme == "ssh" {
		return Remote{}, fmt.Errorf("%s: git over SSH is not supported: use https://", address.Display(u))
	}
	auth, err := git.NewAuthOptions(*u, secret)
	if err != nil {
		return Remote{}, fmt.Errorf("credentials for %s: %w", address.Display(u), err)
	}
	identity, err := json.Marshal([]any{u.String(), auth})
	if err != nil {
		return Remote{}, err
	}
	sum := sha256.Sum256(identity)
	return Remote{url: u, auth: auth, id: hex.EncodeToString(sum[:])}, nil
}

// ID is equal for remotes that share a mirror. It is derived from the
// credentials, so it is not for display.
func (r Remote) ID() string { return r.id }

// String is the URL without credentials.
func (r Remote) String() string { return address.Display(r.url) }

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
	if err := os.RemoveAll(options.Dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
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
