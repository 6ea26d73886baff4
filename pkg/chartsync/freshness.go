package chartsync

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/model"
)

// userRequest is all that a user can change to ask for work.
type userRequest struct {
	uid         types.UID
	generation  int64
	requestedAt string
	deleted     bool
	rollbackTo  int
}

func userRequestOf(def *model.Def) userRequest {
	return userRequest{def.UID, def.Generation, def.RequestedAt, def.Deleting, def.RollbackTo}
}

// firstSeen tells since when each HelmRelease has had its present value of something.
//
// That is how fresh its inputs have to be. A user who pushes a commit and then edits the
// spec expects the commit to be released, so only a fetch that began after the edit was
// seen may serve it.
type firstSeen[V comparable] struct {
	clock clock.PassiveClock
	seen  table[seenValue[V]]
}

type seenValue[V comparable] struct {
	value V
	since time.Time
}

// since returns when the value was first seen, which is now if it is a new one.
func (f *firstSeen[V]) since(ref model.Ref, value V) time.Time {
	_, seen := f.seen.update(ref, func(seen *seenValue[V]) {
		if seen.value != value {
			*seen = seenValue[V]{value, f.clock.Now()}
		}
	})
	return seen.since
}

// restart has the present value count as seen just now.
func (f *firstSeen[V]) restart(ref model.Ref) {
	f.seen.update(ref, func(seen *seenValue[V]) { seen.since = f.clock.Now() })
}

func (f *firstSeen[V]) forget(ref model.Ref) { f.seen.forget(ref) }
