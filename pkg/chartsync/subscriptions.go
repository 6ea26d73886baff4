package chartsync

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source"
)

// input names something that a pass reads, and whose change calls for another pass.
type input string

func chartInput(sourceID string) input           { return input(sourceID) }
func objectInput(object source.Object) input     { return input(object.String()) }
func leaseInput(name string) input               { return input("lease " + name) }
func recordsInput(release model.ReleaseID) input { return input("records " + release.Describe()) }
func crdInput(name string) input                 { return input("crd " + name) }

// ownedCRDsInput changes when a CRD begins to name the release as its owner.
func ownedCRDsInput(release string) input { return input("crds of " + release) }

// helmReleaseInput changes with the spec, and with the part of the status that is a sharedStatus.
func helmReleaseInput(ref model.Ref) input { return input("helmrelease " + ref.Qualified()) }

// labelsInput changes when a HelmRelease of the namespace is created or deleted, or gets other labels.
func labelsInput(namespace string) input { return input("labels in " + namespace) }

// wholeHelmReleaseInput changes with any write to the object.
func wholeHelmReleaseInput(ref model.Ref) input { return input("whole helmrelease " + ref.Qualified()) }

// subscriptions knows which HelmReleases have read which inputs.
type subscriptions struct {
	mu          sync.Mutex
	inputsOf    map[model.Ref]sets.Set[input]
	subscribers map[input]sets.Set[model.Ref]
}

func newSubscriptions() *subscriptions {
	return &subscriptions{inputsOf: map[model.Ref]sets.Set[input]{}, subscribers: map[input]sets.Set[model.Ref]{}}
}

func (s *subscriptions) add(ref model.Ref, read input) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inputsOf[ref] == nil {
		s.inputsOf[ref] = sets.New[input]()
	}
	s.inputsOf[ref].Insert(read)
	if s.subscribers[read] == nil {
		s.subscribers[read] = sets.New[model.Ref]()
	}
	s.subscribers[read].Insert(ref)
}

// keepOnly ends a HelmRelease's subscriptions to all inputs but the given ones.
func (s *subscriptions) keepOnly(ref model.Ref, keep sets.Set[input]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for unread := range s.inputsOf[ref].Difference(keep) {
		s.inputsOf[ref].Delete(unread)
		s.subscribers[unread].Delete(ref)
		if s.subscribers[unread].Len() == 0 {
			delete(s.subscribers, unread)
		}
	}
	if s.inputsOf[ref].Len() == 0 {
		delete(s.inputsOf, ref)
	}
}

func (s *subscriptions) of(changed input) []model.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.subscribers[changed].UnsortedList()
}
