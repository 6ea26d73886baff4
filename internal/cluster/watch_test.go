package cluster

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// versions maps the names of objects to their resourceVersions.
type versions map[string]int

// scriptedServer stands in for outages of minutes, which pass at once under synctest.
// test/e2e restarts and restores a real control plane.
type scriptedServer struct {
	mu       sync.Mutex
	down     bool
	revision int
	objects  versions
	watcher  *watch.RaceFreeFakeWatcher
	listings int
}

var errRefused = &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}

func (s *scriptedServer) List(_ context.Context, options metav1.ListOptions) (*metav1.PartialObjectMetadataList, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, errRefused
	}
	if options.ResourceVersion != "" {
		return nil, fmt.Errorf("asked for version %q, and not for the latest", options.ResourceVersion)
	}
	if options.Limit != 1 {
		s.listings++
	}
	list := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: fmt.Sprint(s.revision)}}
	for name, version := range s.objects {
		list.Items = append(list.Items, Metadata{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: fmt.Sprint(version)}})
	}
	return list, nil
}

func (s *scriptedServer) Watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down || options.SendInitialEvents != nil {
		return nil, errRefused
	}
	s.watcher = watch.NewRaceFreeFake()
	return s.watcher, nil
}

// disconnect ends the watch, and has the server come back after a while in another state.
func (s *scriptedServer) disconnect(outage time.Duration, revision int, objects versions) {
	s.mu.Lock()
	s.down, s.revision, s.objects = outage > 0, revision, objects
	s.watcher.Stop()
	s.mu.Unlock()
	time.Sleep(outage)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = false
}

func TestWatchIsCurrentSoonAfterAnInterruption(t *testing.T) {
	first := versions{"a": 10, "b": 20}
	for name, c := range map[string]struct {
		outage             time.Duration
		revision           int
		objects            versions
		listings, restores int
	}{
		"a cut connection":                 {0, 30, first, 1, 0},
		"an outage of an hour":             {time.Hour, 40, versions{"a": 35, "c": 40}, 2, 0},
		"a restore":                        {time.Minute, 15, versions{"a": 10}, 2, 1},
		"a restore with no failed request": {0, 15, versions{"a": 10}, 2, 1},
		"a restore that raised a revision": {time.Minute, 9000, versions{"a": 10, "b": 12}, 2, 1},
		"a restore of a deleted object":    {time.Minute, 9000, versions{"a": 10, "b": 20, "c": 5}, 2, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server, told, restores := &scriptedServer{revision: 25, objects: first}, versions{}, 0
				w := NewWatch("things", &Metadata{}, server, "", Trim)
				w.OnRestore(func() { restores++ })
				w.OnChange(func(before, after *Metadata) {
					if after == nil {
						delete(told, before.Name)
					} else {
						told[after.Name], _ = strconv.Atoi(after.ResourceVersion)
					}
				})
				go w.Run(t.Context())
				time.Sleep(time.Minute)
				server.disconnect(c.outage, c.revision, c.objects)
				time.Sleep(2 * time.Second)
				synctest.Wait()

				require.Equal(t, c.objects, told)
				require.Len(t, w.List(), len(c.objects))
				require.Equal(t, c.listings, server.listings)
				require.Equal(t, c.restores, restores)
			})
		})
	}
}
