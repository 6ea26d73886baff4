package chaos

import (
	"context"
	"flag"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/test/rig"
)

var (
	releaseCount = flag.Int("releases", 10, "how many releases to keep")
	faultCount   = flag.Int("faults", 20, "how many faults to inject")
	seed         = flag.Uint64("seed", 1, "decides the changes and the faults")
)

const namespace = "default"

// run is one experiment.
type run struct {
	*require.Assertions
	ctx      context.Context
	cluster  *rig.Cluster
	proxy    *rig.Proxy
	git      *rig.GitServer
	sources  *rig.SourceController
	operator *rig.Operator

	// changes has a generator of its own, so that the sequence of changes is the
	// same however many of them a fault needs before it strikes.
	changes  *rand.Rand
	repos    []*repository
	releases []*release
	made     map[string]int

	mu sync.Mutex
	// breakable holds the HelmReleases that were ever given a failing spec.
	breakable  map[string]bool
	violations []string
	trap       *trap
}

func TestChaos(t *testing.T) {
	r := setUp(t)
	injected := r.injectFaults(rand.New(rand.NewPCG(*seed, 1)))
	t.Logf("seed %d, %d releases; faults: %v; changes: %v", *seed, *releaseCount, injected, r.made)

	r.repairSpecs()
	r.NoError(rig.Until(r.ctx, r.checkConverged))
	r.deleteAll()
	r.NoError(rig.Until(r.ctx, r.checkConverged))
	r.Zero(r.operator.Terminate())

	r.mu.Lock()
	defer r.mu.Unlock()
	r.Empty(r.violations)
	for _, alarm := range []string{"DATA RACE", "panic"} {
		_, after, found := strings.Cut(r.operator.AllLogs(), alarm)
		r.False(found, "%s%.6000s", alarm, after)
	}
}

func setUp(t *testing.T) *run {
	r := &run{
		Assertions: require.New(t), ctx: t.Context(), changes: rand.New(rand.NewPCG(*seed, 0)),
		made: map[string]int{}, breakable: map[string]bool{},
	}
	dir := t.TempDir()
	binary, err := rig.BuildOperator(dir)
	r.NoError(err)
	r.cluster, err = rig.StartCluster(r.ctx, filepath.Join(dir, "cluster"))
	r.NoError(err)
	t.Cleanup(r.cluster.Stop)
	r.NoError(r.cluster.InstallCRD(r.ctx))
	r.NoError(r.cluster.InstallFluxCRDs(r.ctx))
	r.sources, err = r.cluster.StartSourceController(r.ctx)
	r.NoError(err)
	r.NoError(r.cluster.StartKubelet(r.ctx))
	r.proxy, err = r.cluster.StartProxy(dir)
	r.NoError(err)
	t.Cleanup(r.proxy.Stop)
	r.proxy.Judge(r.judge)
	r.git, err = rig.NewGitServer(filepath.Join(dir, "git"))
	r.NoError(err)
	r.git.Start()
	t.Cleanup(r.git.Stop)

	// The ticker never fires: it would paper over a change that was missed.
	r.operator = &rig.Operator{Binary: binary, Kubeconfig: r.proxy.Kubeconfig, Dir: filepath.Join(dir, "operator"), Args: []string{
		"--apis=flux-v1,flux-v2", "--charts-sync-interval=1h", "--git-poll-interval=2s", "--git-timeout=2s", "--retry-backoff=200ms",
	}}
	r.NoError(r.operator.Start(r.ctx))
	t.Cleanup(func() {
		r.operator.Kill()
		if logs := r.operator.AllLogs(); t.Failed() {
			t.Log("the operator's log ends:\n" + logs[max(0, len(logs)-6000):])
		}
	})
	r.populate()
	return r
}
