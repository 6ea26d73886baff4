package claims_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/test/rig"
)

// panicking panics on the requests that match, on whichever goroutine makes them.
type panicking struct {
	next  http.RoundTripper
	armed *atomic.Bool
}

func (m panicking) RoundTrip(r *http.Request) (*http.Response, error) {
	inPass := strings.HasSuffix(r.URL.Path, "/helmreleases/in-pass")
	inHelm := r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/configmaps/in-helm")
	if m.armed.Load() && (inPass || inHelm) {
		panic("a planted fault")
	}
	return m.next.RoundTrip(r)
}

func TestPanicFailsOneReleaseOnly(t *testing.T) {
	t.Parallel()
	must, ctx, local := require.New(t), t.Context(), startCluster(t)
	git, err := rig.NewGitServer(t.TempDir())
	must.NoError(err)
	git.Start()
	t.Cleanup(git.Stop)
	repo, err := git.NewRepo("chart")
	must.NoError(err)
	_, err = repo.Commit(rig.SampleChart())
	must.NoError(err)

	armed, config := &atomic.Bool{}, rest.CopyConfig(local.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return panicking{next, armed} })
	loop, err := chartsync.New(config, chartsync.Config{
		Logger: log.NewNopLogger(), Metrics: prometheus.NewRegistry(), ClaimNamespace: "default", ChartClaimScope: "release",
		Workers: 1, SyncInterval: time.Hour, RetryBackoff: 100 * time.Millisecond,
		CacheDir: t.TempDir(), GitPollInterval: time.Hour, GitTimeout: time.Minute, GitDefaultRef: "master",
	})
	must.NoError(err)
	running, stop := context.WithCancel(ctx)
	done := make(chan error)
	go func() { done <- loop.Run(running) }()
	defer func() {
		stop()
		must.NoError(<-done)
	}()

	create := func(name string) {
		_, err := local.HelmReleases("default").Create(ctx, &v1.HelmRelease{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.HelmReleaseSpec{ReleaseName: name, Chart: v1.ChartSource{Git: repo.URL}},
		}, metav1.CreateOptions{})
		must.NoError(err)
	}
	says := func(name, part string) {
		must.NoError(rig.Until(ctx, func() error {
			hr, err := local.HelmReleases("default").Get(ctx, name, metav1.GetOptions{})
			must.NoError(err)
			if ready := hr.Status.Condition(v1.ConditionReady); ready == nil || !strings.Contains(ready.Message, part) {
				return fmt.Errorf("%s: %v", name, ready)
			}
			return nil
		}))
	}
	create("in-helm")
	says("in-helm", "is deployed")
	armed.Store(true)
	_, err = repo.Commit(rig.Files{"values.yaml": "{greeting: changed, replicas: 1, image: any}"})
	must.NoError(err)
	loop.SyncGit()
	create("in-pass")
	says("in-helm", "a planted fault")
	says("in-pass", "a planted fault")
	create("bystander")
	says("bystander", "is deployed")

	armed.Store(false)
	says("in-helm", "is deployed")
	says("in-pass", "is deployed")
}
