package parity

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	helmrelease "helm.sh/helm/v3/pkg/release"
)

var (
	firstSeed      = flag.Uint64("seed", 1, "the seed of the first sequence; each further one has the next number")
	sequenceCount  = flag.Uint64("sequences", 12, "how many sequences to run for each version of Helm; a single one is printed with its charts")
	helmVersions   = flag.String("helm", "v3,v4", "the versions of Helm to compare with")
	atOnce         = flag.Int("at-once", 12, "how many sequences run at the same time")
	operatorBinary = flag.String("operator", "", "the absolute path of an operator to test, in place of one built from this tree")
)

func TestParity(t *testing.T) {
	l := newLab(t, *operatorBinary)
	for name := range strings.SplitSeq(*helmVersions, ",") {
		version := helmVersion(name)
		require.Contains(t, []helmVersion{helm3, helm4}, version)
		t.Run(name, func(t *testing.T) { l.runSequences(t, version) })
	}
	t.Log(l.cost())
}

func (l *lab) runSequences(t *testing.T, version helmVersion) {
	counts, started := newTally(), time.Now()
	var sequences errgroup.Group
	sequences.SetLimit(*atOnce)
	for seed := *firstSeed; seed < *firstSeed+*sequenceCount; seed++ {
		sequences.Go(func() error {
			story, err := l.run(t.Context(), version, seed, counts)
			if err != nil {
				counts.fail(seed)
				t.Errorf("seed %d (replay it with: make parity HELM=%s SEED=%d SEQUENCES=1)\n%s%v", seed, version, seed, story, err)
			} else if *sequenceCount == 1 {
				t.Logf("seed %d\n%s", seed, story)
			}
			return nil
		})
	}
	_ = sequences.Wait() // Each reports its own failure.
	if *sequenceCount == 1 {
		logCharts(t, generate(*firstSeed))
	}
	t.Logf("%d sequences from seed %d in %s\n%s", *sequenceCount, *firstSeed, time.Since(started).Round(time.Second), counts)
}

func logCharts(t *testing.T, steps []step) {
	for i, s := range steps {
		if s.action != release {
			continue
		}
		var text strings.Builder
		for _, r := range s.chart.resources {
			fmt.Fprintf(&text, "%s: %s\n", r.path(), toJSON(r.document()))
		}
		t.Logf("step %d has the values %s and the objects\n%s", i+1, toJSON(s.values), &text)
	}
}

// cost tells where the processor's time went, on a system that can tell.
func (l *lab) cost() string {
	operator, operatorErr := l.operator.CPU()
	server, serverErr := l.cluster.CPU()
	if operatorErr != nil || serverErr != nil {
		return ""
	}
	return fmt.Sprintf("CPU: %.0f s for %d runs of Helm, %.0f s for the operator, %.0f s for the control plane",
		l.helmCPU.Seconds(), l.helmRuns, operator.Seconds(), server.Seconds())
}

// tally counts what a run has compared.
type tally struct {
	mu sync.Mutex
	// steps goes by what a step turned out to be, and rows by the rule's name.
	steps, rows map[string]int
	failedSeeds []uint64
}

func newTally() *tally { return &tally{steps: map[string]int{}, rows: map[string]int{}} }

func (t *tally) count(c *comparison, used []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.steps[c.kindOfStep()]++
	for _, name := range used {
		t.rows[name]++
	}
}

func (t *tally) fail(seed uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failedSeeds = append(t.failedSeeds, seed)
}

// kindOfStep goes by what the operator did.
func (c *comparison) kindOfStep() string {
	kind := string(c.step.action)
	switch made := c.operator.newRecords(); {
	case len(made) == 2 && made[1].is(helmrelease.StatusDeployed):
		return "upgrade, rolled back"
	case len(made) == 2:
		return "upgrade, rollback failed"
	case c.step.action == release && c.operator.before.records.deployed() == nil:
		kind = "install"
	case c.step.action == release:
		kind = "upgrade"
	}
	if c.operator.failure != "" {
		kind += ", failed"
	}
	return kind
}

func (t *tally) String() string {
	var text strings.Builder
	total := 0
	for _, kind := range slices.Sorted(maps.Keys(t.steps)) {
		total += t.steps[kind]
		fmt.Fprintf(&text, "%6d  %s\n", t.steps[kind], kind)
	}
	fmt.Fprintf(&text, "%6d  steps compared\nSteps in which each row of docs/parity.md was used:\n", total)
	for _, r := range rules {
		fmt.Fprintf(&text, "%6d  %s\n", t.rows[r.name], r.name)
	}
	slices.Sort(t.failedSeeds)
	fmt.Fprintf(&text, "%d sequences failed: %v\n", len(t.failedSeeds), t.failedSeeds)
	return text.String()
}
