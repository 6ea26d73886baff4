package view

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"weak"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// fleetStore is the cluster.Store of one of a Fleet's watches.
type fleetStore struct {
	describe func(object any) *HelmRelease
	onChange func()
	stop     func()
	// listed is closed by the first listing.
	listed chan struct{}

	mu sync.Mutex
	// helmReleases is nil before the first listing.
	helmReleases map[cache.ObjectName]*HelmRelease
	interrupted  bool
}

func (s *fleetStore) addTo(snapshot *Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot.HelmReleases = slices.AppendSeq(snapshot.HelmReleases, maps.Values(s.helmReleases))
	snapshot.Loading, snapshot.Interrupted = snapshot.Loading || s.helmReleases == nil, snapshot.Interrupted || s.interrupted
}

// edit always returns nil, which a store's methods have to return.
func (s *fleetStore) edit(change func()) error {
	defer s.onChange()
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	return nil
}

func nameOf(object any) cache.ObjectName { return cache.MetaObjectToName(object.(metav1.Object)) }

func (s *fleetStore) Resync() error        { return nil }
func (s *fleetStore) Add(object any) error { return s.Update(object) }

func (s *fleetStore) Update(object any) error {
	hr := s.describeOnce(object)
	return s.edit(func() { s.helmReleases[nameOf(object)] = hr })
}

func (s *fleetStore) Delete(object any) error {
	return s.edit(func() { delete(s.helmReleases, nameOf(object)) })
}

func (s *fleetStore) Replace(objects []any, _ string) error {
	listed := map[cache.ObjectName]*HelmRelease{}
	for _, object := range objects {
		listed[nameOf(object)] = s.describeOnce(object)
	}
	return s.edit(func() {
		if s.helmReleases == nil {
			close(s.listed)
		}
		s.helmReleases, s.interrupted = listed, false
	})
}

func (s *fleetStore) Interrupted(string) { _ = s.edit(func() { s.interrupted = true }) }

// objectVersion names one state of one object.
type objectVersion struct {
	uid             types.UID
	resourceVersion string
}

// described has the HelmReleases that some store holds.
var described sync.Map // objectVersion -> weak.Pointer[HelmRelease]

// describeOnce lets the Fleets of all users share one copy of an object. Each of them has been sent
// that very object by the API server, so the sharing shows nobody anything more.
func (s *fleetStore) describeOnce(item any) *HelmRelease {
	object := item.(metav1.Object)
	version := objectVersion{object.GetUID(), object.GetResourceVersion()}
	if known, found := described.Load(version); found {
		if hr := known.(weak.Pointer[HelmRelease]).Value(); hr != nil {
			return hr
		}
	}
	object.SetManagedFields(nil)
	hr := s.describe(item)
	pointer := weak.Make(hr)
	described.Store(version, pointer)
	runtime.AddCleanup(hr, func(version objectVersion) { described.CompareAndDelete(version, pointer) }, version)
	return hr
}
