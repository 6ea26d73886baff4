package chartsync

import (
	"slices"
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

// subscriptions knows which HelmReleases have read which inputs. Most inputs have one
// subscriber, for which a slice takes far less memory than a set.
type subscriptions struct {
	mu          sync.Mutex
	inputsOf    map[model.Ref][]input
	subscribers map[input][]model.Ref
}

func newSubscriptions() *subscriptions {
	return &subscriptions{inputsOf: map[model.Ref][]input{}, subscribers: map[input][]model.Ref{}}
}

func (s *subscriptions) add(ref model.Ref, read input) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.inputsOf[ref], read) {
		s.inputsOf[ref], s.subscribers[read] = append(s.inputsOf[ref], read), append(s.subscribers[read], ref)
	}
}

// keepOnly ends a HelmRelease's subscriptions to all inputs but the given ones.
func (s *subscriptions) keepOnly(ref model.Ref, keep sets.Set[input]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, read := range s.inputsOf[ref] {
		if !keep.Has(read) {
			removeFrom(s.subscribers, read, func(each model.Ref) bool { return each == ref })
		}
	}
	removeFrom(s.inputsOf, ref, func(read input) bool { return !keep.Has(read) })
}

// removeFrom deletes some items of a list, and the list with its last.
func removeFrom[K comparable, T any](lists map[K][]T, key K, unwanted func(T) bool) {
	lists[key] = slices.DeleteFunc(lists[key], unwanted)
	if len(lists[key]) == 0 {
		delete(lists, key)
	}
}

func (s *subscriptions) of(changed input) []model.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.subscribers[changed])
}
