package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/helmoperator/helm-operator/test/rig"
)

// bench is one run. Each scenario leaves its results for the table of targets.
type bench struct {
	ctx    context.Context
	binary string
	flags  []string
	// helmReleases is how many releases the Helm CLI installs.
	helmReleases int
	// apiReleases is how many releases each API has in one turn.
	apiReleases int

	// runs is how often the install of 1,000 is measured.
	runs int

	// results are those of the API that is being measured, which is Flux v1 unless a scenario says otherwise.
	*results
	fluxV1, fluxV2 *results
	helm           cost
	targets        []target
}

// results are the costs of one API, by the number of releases.
type results struct {
	isFluxV2 bool
	// prefix comes before each line of the report.
	prefix                                 string
	floors, installs, upgrades, uninstalls map[int]cost
}

func newResults(isFluxV2 bool, prefix string) *results {
	return &results{isFluxV2, prefix, map[int]cost{}, map[int]cost{}, map[int]cost{}, map[int]cost{}}
}

type scenario struct {
	name string
	run  func() error
}

// Sizes at which scenarios are compared.
const (
	small = 200
	large = 1000
	huge  = 2000
	// most is what one pod is meant to carry.
	most = 10_000
)

func (b *bench) scenarios() []scenario {
	fleet := func(n int) scenario { return scenario{fmt.Sprint(n), func() error { return b.fleet(n) }} }
	tenThousand, heavy, idle := scenario{"10000", b.tenThousand}, scenario{"heavy", b.heavyCharts}, scenario{"idle", b.idleCharts}
	return []scenario{
		{"helm", b.helmCLI}, fleet(100), fleet(small), fleet(large), fleet(huge), tenThousand,
		{"secrets", b.amongSecrets}, {"crds", b.amongCRDs}, {"history", b.withHistory},
		{"repositories", b.manyRepositories}, {"charts", b.manyCharts}, {"monorepo", b.monorepo}, {"umbrella", b.umbrella},
		heavy, idle, {"deep", b.deepHistory},
		b.withFluxV2(fleet(large)), b.withFluxV2(tenThousand), b.withFluxV2(heavy), b.withFluxV2(idle),
		{"reactions", b.reactions}, {"values", b.changedValues}, {"failover", b.failover}, {"apis", b.apis}, {"plan", b.plan}, {"page", b.page},
	}
}

// withFluxV2 returns a scenario's twin, whose HelmReleases are Flux 2's.
func (b *bench) withFluxV2(original scenario) scenario {
	return scenario{original.name + "-flux2", func() error {
		b.results = b.fluxV2
		defer func() { b.results = b.fluxV1 }()
		return original.run()
	}}
}

func main() {
	b := &bench{fluxV1: newResults(false, ""), fluxV2: newResults(true, "Flux 2: ")}
	b.results = b.fluxV1
	only := flag.String("only", "", "scenarios to run, with commas; by default all")
	flags := flag.String("flags", "", "further flags for the operator")
	flag.StringVar(&b.binary, "operator", "", "absolute path of the operator to measure, such as an earlier release; by default it is built")
	flag.IntVar(&b.helmReleases, "helm-releases", 100, "how many releases the Helm CLI installs")
	flag.IntVar(&b.apiReleases, "api-releases", 100, "how many releases each API has in one turn of the scenario apis")
	flag.IntVar(&b.runs, "runs", 5, "how many runs at 1,000 releases the median is taken of")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	b.ctx, b.flags = ctx, strings.Fields(*flags)
	err := b.run(strings.FieldsFunc(*only, func(r rune) bool { return r == ',' }))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAILED:", err)
		os.Exit(1)
	}
}

func (b *bench) run(only []string) error {
	chosen, err := b.choose(only)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "helm-operator-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if b.binary == "" {
		b.binary, err = rig.BuildPlainOperator(dir)
	}
	if err != nil {
		return err
	}
	printHeader()
	for _, each := range chosen {
		if err := each.run(); err != nil {
			return fmt.Errorf("%s: %w", each.name, err)
		}
	}
	b.printTargets()
	return nil
}

func (b *bench) choose(only []string) ([]scenario, error) {
	var names []string
	for _, each := range b.scenarios() {
		names = append(names, each.name)
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no scenario %q: choose among %s", name, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(b.scenarios(), func(each scenario) bool { return len(only) > 0 && !slices.Contains(only, each.name) }), nil
}
