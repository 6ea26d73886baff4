package main

import (
	"cmp"
	"errors"
	"fmt"
)

// life is what the HelmReleases of one form have cost.
type life struct{ install, upgrade, uninstall cost }

// total is the cost of one object's install, upgrade and uninstall together.
func (l life) total() cost {
	return cost{releases: l.install.releases, cpu: l.install.cpu + l.upgrade.cpu + l.uninstall.cpu}
}

// apis has one operator release one chart for objects of Flux v1 and of Flux 2. They take
// turns, so that a drift in the machine's speed hits all alike.
func (b *bench) apis() error {
	const rounds = 3
	return b.onSite(func(s *site) error {
		if err := cmp.Or(s.addFluxV2(), s.startOperator("--apis=flux-v1,flux-v2")); err != nil {
			return err
		}
		forms := []*form{s.fluxV1Form(), s.chartRefForm(), s.chartForm()}
		var lives []life
		// Round 0 is not counted: it fills the caches, and starts the rendering children.
		for round := range rounds + 1 {
			if round <= 1 {
				lives = make([]life, len(forms))
			}
			for turn := range forms {
				i := (round + turn) % len(forms)
				if err := s.live(forms[i], round*len(forms)+turn, &lives[i]); err != nil {
					return fmt.Errorf("%s: %w\nThe operator's log ends:\n%s", forms[i].name, err, tail(s.operator.Log()))
				}
			}
		}
		for i, each := range forms {
			lives[i].install.print(each.name + ": install")
			lives[i].upgrade.print(each.name + ": upgrade")
			lives[i].uninstall.print(each.name + ": uninstall")
			if i > 0 {
				b.judgeCPU("CPU per object, "+each.name+" / Flux v1", lives[i].total(), lives[0].total(), 1.2)
			}
		}
		return nil
	})
}

// live installs, upgrades and uninstalls the releases of one turn, and adds up the costs.
func (s *site) live(f *form, turn int, costs *life) error {
	n, first := s.apiReleases, 2*turn
	step := func(total *cost, left, edition int, work func() error) error {
		// Events follow the status, so the count waits for them.
		spent, err := s.measure(n, s.usage.cpu, func() error {
			if err := work(); err != nil {
				return err
			}
			return s.awaitQuiet()
		})
		*total = total.plus(spent)
		return cmp.Or(err, s.verify(left, edition))
	}
	release := func(edition, newReleases int) func() error {
		return func() error {
			revision, err := f.publish(edition, charts{web: chart(edition)})
			create := func(i int) error { return f.creation(s.cluster.Clients, releaseName(turn*n+i), web).Do(s.ctx).Error() }
			if err := errors.Join(err, s.inParallel(newReleases, writers, create)); err != nil {
				return err
			}
			return s.statuses.await(s.ctx, n, revision)
		}
	}
	if err := step(&costs.install, n, first, release(first, n)); err != nil {
		return err
	}
	if err := step(&costs.upgrade, n, first+1, release(first+1, 0)); err != nil {
		return err
	}
	return step(&costs.uninstall, 0, 0, func() error { return s.deleteAll(f, (turn+1)*n) })
}
