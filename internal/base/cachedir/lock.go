package cachedir

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// lockCheckInterval is how long a folder that was removed may stay unlocked.
const lockCheckInterval = time.Second

// Lock keeps other operators out of dir until unlock is called, since one that
// starts there deletes the mirrors and charts that it finds.
//
// A lock belongs to a file and not to its name, so it is taken again if the file
// or the whole folder is removed. onLost is told, once each time, if that fails.
func Lock(dir string, onLost func(error)) (unlock func(), err error) {
	lock, err := tryLock(dir)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	var keeping sync.WaitGroup
	keeping.Go(func() { keepLocked(ctx, dir, lock, onLost) })
	return func() {
		stop()
		keeping.Wait()
	}, nil
}

// tryLock never writes to the file, so it does no harm if that is someone else's.
func tryLock(dir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := false, os.MkdirAll(dir, 0o700)
	if err == nil {
		locked, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("set --cache-dir to a writable folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another helm-operator is using %s: give this one its own --cache-dir", dir)
	}
	return lock, nil
}

func keepLocked(ctx context.Context, dir string, lock *flock.Flock, onLost func(error)) {
	defer func() { lock.Close() }()
	for reported := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lockCheckInterval):
		}
		if isInPlace(lock) {
			continue
		}
		renewed, err := tryLock(dir)
		if err == nil {
			lock.Close()
			lock = renewed
		} else if !reported {
			onLost(err)
		}
		reported = err != nil
	}
}

// isInPlace reports whether the locked file is still the one at its path.
func isInPlace(lock *flock.Flock) bool {
	held, heldErr := lock.Stat()
	named, namedErr := os.Stat(lock.Path())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}
