package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"
)

// cost is what some work on a number of releases took.
type cost struct {
	releases  int
	wall, cpu time.Duration
	// server is the CPU of the API server and etcd.
	server time.Duration
	requests
	// peak is the most memory that the operator and its children have had, in bytes.
	peak int64
}

func (c cost) each(total float64) float64 { return total / float64(c.releases) }
func (c cost) cpuEach() float64           { return c.each(c.cpu.Seconds() * 1000) }
func (c cost) peakMiB() float64           { return float64(c.peak) / (1 << 20) }

func (c cost) requestsEach() float64 { return c.each(c.reads + c.writes) }
func (c cost) writesEach() float64   { return c.each(c.writes) }

// median returns the sample in the middle, by a measure.
func median[T any](samples []T, measure func(T) float64) T {
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b T) int { return cmp.Compare(measure(a), measure(b)) })
	return sorted[len(sorted)/2]
}

func itself(x float64) float64 { return x }

// plus adds up two costs, but for their peaks.
func (c cost) plus(more cost) cost {
	return cost{
		releases: c.releases + more.releases, wall: c.wall + more.wall, cpu: c.cpu + more.cpu, server: c.server + more.server,
		requests: requests{c.reads + more.reads, c.writes + more.writes},
	}
}

func printHeader() {
	fmt.Printf("%d cores, %s/%s, %s. CPU and requests are for each release.\n\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	fmt.Printf("%-44s %8s %7s %8s %9s %7s %7s %8s\n", "", "releases", "wall s", "CPU ms", "server ms", "reads", "writes", "peak MiB")
}

func (c cost) print(what string) {
	peak := "-"
	if c.peak > 0 {
		peak = fmt.Sprintf("%.0f", c.peakMiB())
	}
	server := "-"
	if c.server > 0 {
		server = fmt.Sprintf("%.1f", c.each(c.server.Seconds()*1000))
	}
	fmt.Printf("%-44s %8d %7.1f %8.2f %9s %7.2f %7.2f %8s\n",
		what, c.releases, c.wall.Seconds(), c.cpuEach(), server, c.each(c.reads), c.each(c.writes), peak)
}

// progress reports on standard error how far long work has come, until stop is called.
func progress(total int, done func() int) (stop func()) {
	ticker, stopped := time.NewTicker(5*time.Second), make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				fmt.Fprintf(os.Stderr, "  ... %d of %d\n", done(), total)
			}
		}
	}()
	return func() { close(stopped) }
}

// target is a figure and the most that it may be.
type target struct {
	what            string
	measured, limit float64
}

func (b *bench) judge(what string, measured, limit float64) {
	b.targets = append(b.targets, target{b.prefix + what, measured, limit})
}

// judgeCPU compares with a scenario that may have been left out.
func (b *bench) judgeCPU(what string, measured, base cost, limit float64) {
	if measured.releases > 0 && base.releases > 0 {
		b.judge(what, measured.cpuEach()/base.cpuEach(), limit)
	}
}

func (b *bench) printTargets() {
	for _, b.results = range []*results{b.fluxV2, b.fluxV1} {
		b.judgeCPU("CPU per install / the Helm CLI's", b.installs[large], b.helm, 1.0/22)
		b.judgeCPU("CPU per install, at 10,000 / at 1,000", b.installs[most], b.installs[large], 1.2)
		b.judgeCPU("CPU per upgrade, at 10,000 / at 1,000", b.upgrades[most], b.upgrades[large], 1.2)
	}
	b.judgeCPU("CPU per install, at 2,000 / at 200", b.installs[huge], b.installs[small], 1.2)
	b.judgeCPU("CPU per upgrade, at 2,000 / at 200", b.upgrades[huge], b.upgrades[small], 1.2)
	b.judgeCPU("CPU per uninstall, at 2,000 / at 200", b.uninstalls[huge], b.uninstalls[small], 1.2)
	fmt.Printf("\n%-66s %9s %9s\n", "Target", "measured", "at most")
	for _, each := range b.targets {
		verdict := "met"
		if each.measured > each.limit {
			verdict = "MISSED"
		}
		fmt.Printf("%-66s %9.3f %9.3f  %s\n", each.what, each.measured, each.limit, verdict)
	}
}
