package worker

import (
	"context"
	"sync"

	"github.com/helmoperator/helm-operator/internal/base/fair"
)

// Pool hands out a fixed number of slots. Reconciliations that begin take turns with those
// that return from a Wait, of which a slow download can leave thousands.
type Pool struct {
	mu                   sync.Mutex
	free                 int
	beginning, returning fair.Queue[*Slot]
	// servedReturning says which of the two queues had the last turn.
	servedReturning bool
}

// NewPool returns a pool of the given size.
func NewPool(size int) *Pool { return &Pool{free: size} }

// Acquire blocks until a slot is free for a HelmRelease of the namespace.
func (p *Pool) Acquire(ctx context.Context, namespace string) (*Slot, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	slot := &Slot{pool: p, namespace: namespace, granted: make(chan struct{}, 1)}
	slot.interrupted, slot.interrupt = context.WithCancelCause(context.Background())
	p.join(&p.beginning, slot)
	select {
	case <-slot.granted:
		return slot, nil
	case <-ctx.Done():
		p.withdraw(slot)
		return nil, ctx.Err()
	}
}

// takeBack cannot be cancelled, because the holder will release the slot. That is safe:
// others hold one only while they compute.
func (p *Pool) takeBack(slot *Slot) {
	p.join(&p.returning, slot)
	<-slot.granted
}

func (p *Pool) join(queue *fair.Queue[*Slot], slot *Slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	queue.Add(slot, slot.namespace)
	p.grant()
}

// withdraw undoes an Acquire that nobody waits for any more.
func (p *Pool) withdraw(slot *Slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.beginning.Has(slot) {
		p.free++
	}
	p.beginning.Remove(slot)
	p.grant()
}

func (p *Pool) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free++
	p.grant()
}

func (p *Pool) grant() {
	for ; p.free > 0 && p.beginning.Len()+p.returning.Len() > 0; p.free-- {
		p.servedReturning = p.beginning.Len() == 0 || (p.returning.Len() > 0 && !p.servedReturning)
		queue := &p.beginning
		if p.servedReturning {
			queue = &p.returning
		}
		queue.Next().granted <- struct{}{}
	}
}
