package source

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// downloadLock is a lock that may be held across a download. A pass that waits for it
// gives up its worker slot. The holder has given up its own for the download, and might
// otherwise never get one back.
type downloadLock chan struct{}

func newDownloadLock() downloadLock { return make(downloadLock, 1) }

func (l downloadLock) lock(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	default:
	}
	return worker.Wait(ctx, func(ctx context.Context) error {
		select {
		case l <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

func (l downloadLock) unlock() { <-l }
