package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

	mu      sync.Mutex
	readyAt map[string]string
	ready   map[string]int
	// alias, if set, gives the revision under which a HelmRelease that becomes ready is counted.
	alias    func(name, revision string) string
	failure  error
	progress chan struct{}
}

// A statusReader returns the revision at which a HelmRelease is ready, if it is, or that it has failed.
type statusReader func(*unstructured.Unstructured) (readyAt string, failed bool)

// watchStatuses follows the APIs that the site has. Their HelmReleases must differ in name.
func (s *site) watchStatuses() (*statuses, error) {
	st := &statuses{stop: func() {}, readyAt: map[string]string{}, ready: map[string]int{}, progress: make(chan struct{}, 1)}
	var v1Err, v2Err error
	if !s.isFluxV2 {
		v1Err = s.follow(st, v1.SchemeGroupVersion, readFluxV1)
	}
	if s.sources != nil {
		v2Err = s.follow(st, helmv2.GroupVersion, readFluxV2)
	}
	return st, errors.Join(v1Err, v2Err)
}

func (s *site) follow(st *statuses, api schema.GroupVersion, read statusReader) error {
	config := rest.CopyConfig(s.cluster.Config)
	config.Timeout = 0
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	watcher, err := client.Resource(api.WithResource("helmreleases")).Watch(s.ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return err
	}
	stopOthers := st.stop
	st.stop = func() {
		watcher.Stop()
		stopOthers()
	}
	go func() {
		for event := range watcher.ResultChan() {
			st.see(event, read)
		}
	}()
	return nil
}

func readFluxV1(object *unstructured.Unstructured) (readyAt string, failed bool) {
	phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
	if phase == string(v1.PhaseSucceeded) {
		readyAt, _, _ = unstructured.NestedString(object.Object, "status", "revision")
	}
	return readyAt, strings.HasSuffix(phase, "Failed")
}

// readFluxV2 gives the chart's version, without the suffix of an OCI digest.
func readFluxV2(object *unstructured.Unstructured) (readyAt string, failed bool) {
	var hr helmv2.HelmRelease
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &hr) != nil {
		return "", true
	}
	if apimeta.IsStatusConditionTrue(hr.Status.Conditions, meta.ReadyCondition) && len(hr.Status.History) > 0 {
		readyAt, _, _ = strings.Cut(hr.Status.History[0].ChartVersion, "+")
	}
	return readyAt, hr.Status.Failures > 0 || apimeta.IsStatusConditionTrue(hr.Status.Conditions, meta.StalledCondition)
}

func (st *statuses) see(event watch.Event, read statusReader) {
	object, ok := event.Object.(*unstructured.Unstructured)
	if !ok {
		return
	}
	revision, failed := read(object)
	st.mu.Lock()
	defer st.mu.Unlock()
	switch name := object.GetName(); {
	case event.Type == watch.Deleted:
		st.ready[deleted]++
	case revision != "":
		if st.alias != nil {
			revision = st.alias(name, revision)
		}
		st.ready[st.readyAt[name]]--
		st.readyAt[name] = revision
		st.ready[revision]++
	case failed:
		st.failure = fmt.Errorf("%s failed: %v", name, object.Object["status"])
	}
	select {
	case st.progress <- struct{}{}:
	default:
	}
}

// countAs has some HelmReleases count as ready at a revision, from the next time that they become ready.
func (st *statuses) countAs(revision string, includes func(name string) bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.alias = func(name, actual string) string {
		if includes(name) {
			return revision
		}
		return actual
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
