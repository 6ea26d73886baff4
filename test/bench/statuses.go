package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// deleted stands in for the commit of a HelmRelease that is gone.
const deleted = "deleted"

// statuses follows, by a watch, at which commit each HelmRelease is ready.
type statuses struct {
	stop func()

	mu       sync.Mutex
	readyAt  map[string]string
	ready    map[string]int
	failure  error
	progress chan struct{}
}

func (s *site) watchStatuses() (*statuses, error) {
	config := rest.CopyConfig(s.cluster.Config)
	config.Timeout = 0
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	watcher, err := client.Resource(v1.SchemeGroupVersion.WithResource("helmreleases")).Watch(s.ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return nil, err
	}
	st := &statuses{stop: watcher.Stop, readyAt: map[string]string{}, ready: map[string]int{}, progress: make(chan struct{}, 1)}
	go func() {
		for event := range watcher.ResultChan() {
			st.see(event)
		}
	}()
	return st, nil
}

func (st *statuses) see(event watch.Event) {
	object, ok := event.Object.(*unstructured.Unstructured)
	if !ok {
		return
	}
	status := func(field string) string {
		value, _, _ := unstructured.NestedString(object.Object, "status", field)
		return value
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	if name := object.GetName(); event.Type == watch.Deleted {
		st.ready[deleted]++
	} else if status("phase") == string(v1.PhaseSucceeded) {
		st.ready[st.readyAt[name]]--
		st.readyAt[name] = status("revision")
		st.ready[status("revision")]++
	} else if strings.HasSuffix(status("phase"), "Failed") {
		st.failure = fmt.Errorf("%s failed: %v", name, object.Object["status"])
	}
	select {
	case st.progress <- struct{}{}:
	default:
	}
}

func (st *statuses) count(commits []string) (ready int, failure error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, commit := range commits {
		ready += st.ready[commit]
	}
	return ready, st.failure
}

// await returns once n HelmReleases are ready at any of the commits.
func (st *statuses) await(ctx context.Context, n int, commits ...string) error {
	defer progress(n, func() int {
		ready, _ := st.count(commits)
		return ready
	})()
	for {
		ready, err := st.count(commits)
		if err != nil || ready >= n {
			return err
		}
		select {
		case <-st.progress:
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rig.Patience):
			return fmt.Errorf("only %d of %d releases became ready", ready, n)
		}
	}
}
