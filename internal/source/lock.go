package source

import (
	"context"
	"sync"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// downloadLock is a lock that may be held across a download. A pass that waits for it
// gives up its worker slot. The holder has given up its own for the download, and might
// otherwise never get one back. The zero value is unlocked.
type downloadLock struct {
	mu sync.Mutex
	// unlocked is closed when the holder lets go. It is nil while there is none.
	unlocked chan struct{}
}

// lock takes the lock only while the caller has its slot. If it held the lock while it waited for
// a slot, every pass that began meanwhile would line up behind it, until all were under way at once.
func (l *downloadLock) lock(ctx context.Context) error {
	for {
		l.mu.Lock()
		held := l.unlocked
		if held == nil {
			l.unlocked = make(chan struct{})
		}
		l.mu.Unlock()
		if held == nil {
			return nil
		}
		if _, err := worker.Receive(ctx, held); err != nil {
			return err
		}
	}
}

func (l *downloadLock) unlock() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.unlocked)
	l.unlocked = nil
}
