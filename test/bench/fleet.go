package main

import (
	"cmp"
	"errors"
	"math"
	"time"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// fleet measures the floor and the operator on n releases of one chart.
func (b *bench) fleet(n int) error {
	if err := b.floor(n); err != nil {
		return err
	}
	if n == large {
		return b.againstTheFloor()
	}
	return b.onSite(func(s *site) (err error) {
		b.installs[n], b.upgrades[n], err = s.cycle("The operator", n)
		if err == nil {
			b.uninstalls[n], err = s.uninstall("The operator", n)
		}
		return err
	})
}

// againstTheFloor follows a run of the floor. A shared machine's speed drifts, so each run of
// the operator is compared with the floor on both sides of it.
func (b *bench) againstTheFloor() error {
	const n = large
	var installs, upgrades []cost
	var installRatios, upgradeRatios []float64
	for run := range max(b.runs, 1) {
		var install, upgrade cost
		if err := b.onSite(func(s *site) (err error) {
			install, upgrade, err = s.cycle("The operator", n)
			if err != nil || run > 0 {
				return err
			}
			if b.isFluxV2 {
				// The other steps are about git.
				return s.restart(n)
			}
			return s.atRest(n)
		}); err != nil {
			return err
		}
		before := b.floors[n].wall
		if err := b.floor(n); err != nil {
			return err
		}
		floor := (before + b.floors[n].wall).Seconds() / 2
		installs, installRatios = append(installs, install), append(installRatios, install.wall.Seconds()/floor)
		upgrades, upgradeRatios = append(upgrades, upgrade), append(upgradeRatios, upgrade.wall.Seconds()/floor)
	}
	b.installs[n], b.upgrades[n] = median(installs, cost.cpuEach), median(upgrades, cost.cpuEach)
	b.judge("Install of 1,000 / the floor's time", median(installRatios, itself), 1.8)
	b.judge("Upgrade of 1,000 / the floor's time", median(upgradeRatios, itself), 1.5)
	b.judge("Requests per install", median(installs, cost.requestsEach).requestsEach(), 13)
	// An install that takes over a second has one more, and a few among a thousand do.
	b.judge("Writes per install, rounded", math.Round(median(installs, cost.writesEach).writesEach()), 11)
	b.judge("Peak MiB at 1,000", median(upgrades, cost.peakMiB).peakMiB(), 140)
	return nil
}

func (s *site) atRest(n int) error {
	for _, step := range []func(int) error{s.restart, s.idle, s.oneChange} {
		if err := step(n); err != nil {
			return err
		}
	}
	return nil
}

// idle lets the ticker and the git poll run fast, and the operator do nothing else.
func (s *site) idle(n int) error {
	const window = 10 * time.Second
	if err := cmp.Or(s.startOperator("--charts-sync-interval=1s", "--git-poll-interval=1s"), s.awaitPasses(n)); err != nil {
		return err
	}
	type counts struct{ passes, polls, gitRequests float64 }
	read := func() (counts, error) {
		passes, passesErr := s.passes()
		polls, pollsErr := s.operator.Metric("git_fetch_duration_seconds_count")
		return counts{float64(passes), polls, float64(s.git.Listings.Load() + s.git.Packs.Load())}, errors.Join(passesErr, pollsErr)
	}
	before, beforeErr := read()
	measured, err := s.measure(n, s.usage.cpu, func() error { time.Sleep(window); return nil })
	after, afterErr := read()
	if err := errors.Join(beforeErr, err, afterErr); err != nil {
		return err
	}
	measured.releases = int(after.passes - before.passes)
	measured.print("The operator: idle passes")
	s.judge("Idle: API requests", measured.reads+measured.writes, 0)
	s.judge("Idle: ms of CPU per release and pass", measured.cpuEach(), 1)
	// A poll may be under way at either end of the window.
	s.judge("Idle: git requests per poll", math.Round((after.gitRequests-before.gitRequests)/(after.polls-before.polls)), 1)
	return nil
}

// oneChange times commits that concern one release, in the repository of all.
func (s *site) oneChange(n int) error {
	const solo = "charts/solo"
	commit, err := s.repo.Commit(chart(0).Under(solo))
	if err := cmp.Or(err, s.feed(1, func(int) *v1.HelmRelease { return helmRelease("solo", s.repo.URL, solo) }, commit)); err != nil {
		return err
	}
	for i, mode := range []struct{ name, interval string }{{"at rest", "3m"}, {"in ceaseless ticks", "50ms"}} {
		if err := cmp.Or(s.startOperator("--charts-sync-interval="+mode.interval), s.awaitPasses(n)); err != nil {
			return err
		}
		if err := s.timeChanges("One change among 1,000, "+mode.name, solo, 1+i*samples); err != nil {
			return err
		}
	}
	return nil
}

// samples is how often something quick is timed.
const samples = 15

// timeChanges commits editions of the chart of one release, from the given one on.
func (s *site) timeChanges(what, path string, edition int) error {
	var seconds []float64
	for i := range samples {
		commit, err := s.repo.Commit(chart(edition + i).Under(path))
		started := time.Now()
		if err := cmp.Or(err, s.release(1, commit)); err != nil {
			return err
		}
		seconds = append(seconds, time.Since(started).Seconds())
	}
	s.judge(what+": median s", median(seconds, itself), 0.5)
	return nil
}
