//go:build linux

package chaos

import (
	"context"
	"flag"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/test/rig"
)

var (
	releaseCount = flag.Int("releases", 8, "how many releases to keep")
	faultCount   = flag.Int("faults", 0, "how many faults to inject; by default one of each kind")
	seed         = flag.Uint64("seed", 1, "decides the charts, the changes and the faults")
	operatorPath = flag.String("operator", "", "absolute path of the operator to test; by default it is built")
)

// home is the namespace of the HelmReleases and the Leases. Each release has a namespace of its own.
const home = "default"

// run is one experiment.
type run struct {
	*require.Assertions
	t             *testing.T
	ctx           context.Context
	local, remote *site
	git           *rig.GitServer
	sources       *rig.SourceController
	stopSources   func()
	replicas      *replicas
	traffic       *traffic

	// changes has a generator of its own, so that the sequence of changes is the
	// same however many of them a fault needs before it strikes.
	changes  *rand.Rand
	repos    []*repository
	releases []*release
	made     map[string]int
	// onlyEdits is set while no HelmRelease may be created or deleted.
	onlyEdits bool
	// diary has what the users did, for the audit logs to be judged by.
	diary []entry
}

func TestChaos(t *testing.T) {
	r := setUp(t)
	// If the clusters do not converge, the audit logs may tell why.
	defer r.checkAudit()
	defer func() { r.Empty(r.replicas.stop()) }()
	random := rand.New(rand.NewPCG(*seed, 1))
	injected := map[string]int{}
	if *faultCount == 0 {
		r.inject(random, slices.Clone(faults), len(faults), injected)
		r.settle()
	} else {
		// A process shows a leak only if it lives, so the last half has no fault that ends one.
		r.inject(random, deckOf(faults, false), *faultCount/2, injected)
		r.settle()
		r.checkFlat(func() {
			r.inject(random, deckOf(faults, true), *faultCount-*faultCount/2, injected)
			r.settle()
		})
	}
	t.Logf("seed %d, %d releases; faults: %v; changes: %v", *seed, *releaseCount, injected, r.made)

	for _, rel := range r.releases {
		r.delete(rel)
	}
	r.NoError(rig.Until(r.ctx, r.checkConverged))
}

// settle lifts every gate, mends every spec, and waits until the clusters are as the specs say.
func (r *run) settle() {
	for _, rel := range r.releases {
		if rel.broken || rel.gate != noGate {
			rel.broken, rel.gate = false, noGate
			r.edit(rel, "edit")
		}
	}
	r.NoError(rig.Until(r.ctx, r.checkConverged))
}

func setUp(t *testing.T) *run {
	r := &run{Assertions: require.New(t), t: t, ctx: t.Context(), changes: rand.New(rand.NewPCG(*seed, 0)), made: map[string]int{}, traffic: newTraffic()}
	dir, binary := t.TempDir(), *operatorPath
	// The control planes inherit this, and trade memory for processor time.
	t.Setenv("GOGC", "400")
	var errs [3]error
	var starting sync.WaitGroup
	starting.Go(func() { r.local, errs[0] = r.startSite(filepath.Join(dir, "local"), true) })
	starting.Go(func() { r.remote, errs[1] = r.startSite(filepath.Join(dir, "remote"), false) })
	if binary == "" {
		binary, errs[2] = rig.BuildOperator(dir)
	}
	starting.Wait()
	for _, err := range errs {
		r.NoError(err)
	}
	r.startSources()
	r.shareKubeConfig()
	var err error
	r.git, err = rig.NewGitServer(filepath.Join(dir, "git"))
	r.NoError(err)
	r.git.Start()
	t.Cleanup(r.git.Stop)

	r.replicas = startReplicas(r.ctx, binary, r.local.proxy.Kubeconfig, dir)
	t.Cleanup(func() {
		r.replicas.stop()
		if t.Failed() {
			r.keepEvidence()
		}
	})
	r.populate()
	return r
}
