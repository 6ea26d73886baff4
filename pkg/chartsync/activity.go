package chartsync

import (
	"sync/atomic"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// runningPasses finds the pass that is under way for a HelmRelease.
type runningPasses struct{ byRef table[*activity] }

func (r *runningPasses) add(ref model.Ref) *activity {
	added := &activity{recheck: newSignal()}
	r.byRef.set(ref, added)
	return added
}

func (r *runningPasses) remove(ref model.Ref) { r.byRef.forget(ref) }

// recheck has a pass that is under way, if there is one, check whether it is out of date.
func (r *runningPasses) recheck(ref model.Ref) {
	if running := r.byRef.get(ref); running != nil {
		running.recheck.set()
	}
}

// activity is what a pass shares with the goroutine that may interrupt it.
type activity struct {
	// recheck is set when the pass may be out of date, and wasRechecked once it has been.
	recheck      signal
	wasRechecked atomic.Bool
	// releasing is nil while the pass only reads its inputs.
	releasing atomic.Pointer[releasing]
	// uninstallingOld is set while the pass uninstalls the old release of a move.
	uninstallingOld atomic.Bool
}

// releasing is what a pass is releasing.
type releasing struct {
	clone   *clone
	request release.Request
}

// abandoned marks a pass that was found to be out of date before it began to release.
var abandoned = &releasing{}

// abandon keeps the pass from beginning to release. It is false if that comes too late.
func (a *activity) abandon() bool { return a.releasing.CompareAndSwap(nil, abandoned) }

// beginReleasing fails if the pass was abandoned. Its waits have then been told to end, so
// it would start a hook only to cut it short.
func (a *activity) beginReleasing(from *clone, request release.Request) error {
	begun := a.releasing.CompareAndSwap(nil, &releasing{clone: from, request: request})
	if !begun {
		return worker.ErrSuperseded
	}
	if a.wasRechecked.Load() {
		// An input may have changed while there was no digest to compare it with.
		a.recheck.set()
	}
	return nil
}

func (a *activity) beginUninstallingOld() (done func()) {
	a.uninstallingOld.Store(true)
	// The move may have been called off just now.
	a.recheck.set()
	return func() { a.uninstallingOld.Store(false) }
}
