package view

import (
	"cmp"
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// watcher is the watch on the HelmReleases of one API.
type watcher struct {
	run     func(context.Context)
	running func() bool
	has     func(*HelmRelease) bool
}

func newWatcher[T cluster.Object](watch *cluster.Watch[T], describe func(T) *HelmRelease, report func(hr *HelmRelease, deleted bool)) watcher {
	var none T
	watch.OnChange(func(before, after T) { report(describe(cmp.Or(after, before)), after == none) })
	return watcher{run: watch.Run, running: watch.Running, has: func(hr *HelmRelease) bool {
		listed := watch.Get(hr.Ref.Namespace, hr.Ref.Name)
		return listed != none && listed.GetUID() == hr.UID
	}}
}

// Listable returns those of the APIs that the cluster has and the user may list.
func Listable(ctx context.Context, clients *cluster.Clients, apis []API, namespace string) ([]API, error) {
	return readEach(ctx, clients, apis, func(api API) error {
		_, err := clients.Metadata.Resource(api.Resource()).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
		return err
	})
}

// Watch calls see with each HelmRelease as it is, and then with each change, until see
// is done or ctx ends. It carries on after a restart of the API server.
//
// known holds HelmReleases that the caller has read before. One that went before the
// watch began has no event, so Watch reports it as deleted, in its known state.
func Watch(ctx context.Context, clients *cluster.Clients, apis []API, namespace, labels string, known []*HelmRelease,
	see func(hr *HelmRelease, deleted bool) (done bool),
) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	var (
		mu      sync.Mutex
		done    bool
		running sync.WaitGroup
	)
	report := func(hr *HelmRelease, deleted bool) {
		mu.Lock()
		defer mu.Unlock()
		done = done || see(hr, deleted)
		if done {
			stop()
		}
	}
	for _, api := range apis {
		watch := api.watch(clients, namespace, labels, report)
		running.Go(func() { watch.run(watching) })
		running.Go(func() {
			if !cache.WaitForCacheSync(watching.Done(), watch.running) {
				return
			}
			for _, hr := range known {
				if hr.API().Name == api.Name && !watch.has(hr) {
					report(hr, true)
				}
			}
		})
	}
	running.Wait()
	if done {
		return nil
	}
	return ctx.Err()
}
