package mirror

import (
	"context"
	"errors"
	"time"

	"github.com/fluxcd/pkg/git"
)

var errClosed = errors.New("the mirror is closed")

// Follower tracks one ref of one mirror.
type Follower struct {
	set      *Set
	mirror   *mirror
	ref      Ref
	onChange func()
}

// Close stops following. The last follower takes the mirror off the disk.
func (f *Follower) Close() { f.set.unfollow(f) }

// Fresh reports whether Commit would answer without asking the server.
func (f *Follower) Fresh(notBefore time.Time) bool {
	_, fresh, _ := f.mirror.lookup(f.ref, notBefore)
	return fresh
}

// Commit returns what the ref pointed at in a fetch that began no earlier than
// notBefore, and waits for such a fetch if there was none. If that fetch failed
// it returns the failure and never an older commit.
func (f *Follower) Commit(ctx context.Context, notBefore time.Time) (*git.Commit, error) {
	for {
		found, fresh, next := f.mirror.lookup(f.ref, notBefore)
		if fresh {
			return found.commit, found.err
		}
		f.mirror.demand(f.ref, notBefore)
		select {
		case <-next:
		case <-f.mirror.done:
			return nil, errClosed
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Tree opens the files of a commit that Commit returned.
func (f *Follower) Tree(commit *git.Commit) *Tree {
	return &Tree{mirror: f.mirror, commit: commit.Hash.String(), footprint: Footprint{}}
}
