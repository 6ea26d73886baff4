package claims

import (
	"maps"
	"sync"

	"github.com/helmoperator/helm-operator/internal/model"
)

// heldLeases is what this process knows each HelmRelease to hold, from its own reads and
// writes. The cache alone could still show a Lease that was given up and is now another's.
type heldLeases struct {
	mu       sync.Mutex
	byHolder map[model.Ref]map[string]*Lease
}

func (h *heldLeases) get(holder model.Ref, name string) *Lease {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.byHolder[holder][name]
}

// copyInto adds a holder's Leases to a map, by name.
func (h *heldLeases) copyInto(leases map[string]*Lease, holder model.Ref) {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.Copy(leases, h.byHolder[holder])
}

func (h *heldLeases) remember(lease *Lease) {
	h.mu.Lock()
	defer h.mu.Unlock()
	holder := HolderOf(lease)
	if h.byHolder[holder] == nil {
		h.byHolder[holder] = map[string]*Lease{}
	}
	h.byHolder[holder][lease.Name] = lease
}

func (h *heldLeases) forget(holder model.Ref, name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.byHolder[holder], name)
	if len(h.byHolder[holder]) == 0 {
		delete(h.byHolder, holder)
	}
}
