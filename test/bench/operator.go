package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// startOperator replaces any running operator, and follows the statuses of the HelmReleases.
func (s *site) startOperator(flags ...string) (err error) {
	s.stopOperator()
	s.statuses, err = s.watchStatuses()
	if err != nil {
		return err
	}
	return s.startProcess(flags...)
}

func (s *site) startProcess(flags ...string) error {
	if s.isFluxV2 {
		flags = append(flags, "--apis=flux-v2")
	}
	s.operator = &rig.Operator{Binary: s.binary, Kubeconfig: s.account.Kubeconfig, Dir: filepath.Join(s.dir, "operator"), Args: slices.Concat(flags, s.flags)}
	if err := s.operator.Start(s.ctx); err != nil {
		return err
	}
	s.usage = watchUsage(s.operator.Process)
	return nil
}

func (s *site) stopOperator() {
	if s.operator != nil && s.operator.Process != nil {
		s.operator.Terminate()
		s.statuses.stop()
	}
}

// measureOperator is measure, printed. Events follow the status, so the count
// of requests waits for them.
func (s *site) measureOperator(what string, n int, work func() error) (cost, error) {
	var wall time.Duration
	measured, err := s.measure(n, s.usage.cpu, func() error {
		started := time.Now()
		err := work()
		wall = time.Since(started)
		return cmp.Or(err, s.awaitQuiet())
	})
	if err != nil {
		return cost{}, fmt.Errorf("%w\nThe operator's log ends:\n%s", err, tail(s.operator.Log()))
	}
	measured.wall = wall
	// A scrape is part of what the operator needs memory for.
	_, scrapeErr := s.passes()
	measured.peak, err = s.usage.peakMemory()
	measured.print(s.prefix + what)
	return measured, errors.Join(scrapeErr, err)
}

func tail(log string) string { return log[max(0, len(log)-2000):] }

func (s *site) awaitQuiet() error {
	var last requests
	return rig.Until(s.ctx, func() error {
		now, err := s.requests()
		if now != last {
			last, err = now, errors.New("the operator keeps making requests")
		}
		return err
	})
}

// feed creates HelmReleases, as the floor does, and waits until they are ready.
func (s *site) feed(n int, build func(i int) *v1.HelmRelease, commits ...string) error {
	if err := s.inParallel(n, writers, func(i int) error {
		_, err := s.cluster.HelmReleases(namespace).Create(s.ctx, build(i), metav1.CreateOptions{})
		return err
	}); err != nil {
		return err
	}
	return s.statuses.await(s.ctx, n, commits...)
}

// install starts the operator and has it install n releases of the chart.
func (s *site) install(what string, n int) (cost, error) {
	measured, err := s.installChart(what, n, chart(0))
	return measured, cmp.Or(err, s.verify(n, 0))
}

func (s *site) installChart(what string, n int, files rig.Files) (cost, error) {
	return s.installCharts(what, n, charts{web: files}, func(int) types.NamespacedName { return web })
}

// installCharts starts the operator, and has it install n releases, each from one of the sources.
func (s *site) installCharts(what string, n int, each charts, sourceOf func(i int) types.NamespacedName) (cost, error) {
	revision, err := s.form.publish(0, each)
	if err := errors.Join(err, s.startOperator()); err != nil {
		return cost{}, err
	}
	return s.measureOperator(what+": install", n, func() error {
		create := func(i int) error {
			return s.form.creation(s.cluster.Clients, releaseName(i), sourceOf(i)).Do(s.ctx).Error()
		}
		if err := s.inParallel(n, writers, create); err != nil {
			return err
		}
		return s.statuses.await(s.ctx, n, revision)
	})
}

// upgrade publishes an edition of the chart.
func (s *site) upgrade(what string, n, edition int) (cost, error) {
	measured, err := s.upgradeChart(what, n, edition, chart(edition))
	return measured, cmp.Or(err, s.verify(n, edition))
}

func (s *site) upgradeChart(what string, n, edition int, files rig.Files) (cost, error) {
	revision, offer, err := s.form.prepare(edition, charts{web: files})
	if err != nil {
		return cost{}, err
	}
	return s.measureOperator(what+": upgrade", n, func() error { return s.offerAndAwait(offer, n, revision) })
}

func (s *site) offerAndAwait(offer func() error, n int, revision string) error {
	if err := offer(); err != nil {
		return err
	}
	return s.statuses.await(s.ctx, n, revision)
}

func (s *site) release(n int, commits ...string) error {
	if err := s.operator.SyncGit(); err != nil {
		return err
	}
	return s.statuses.await(s.ctx, n, commits...)
}

// uninstall deletes all HelmReleases, and checks that nothing of them is left.
func (s *site) uninstall(what string, n int) (cost, error) {
	measured, err := s.measureOperator(what+": uninstall", n, func() error { return s.deleteAll(s.form, n) })
	return measured, cmp.Or(err, s.verify(0, 0))
}

// deleteAll deletes the HelmReleases of one form, and waits until n have been seen to go, earlier ones included.
func (s *site) deleteAll(f *form, n int) error {
	if err := f.helmReleases(s.cluster.Clients, http.MethodDelete, namespace).Do(s.ctx).Error(); err != nil {
		return err
	}
	return s.statuses.await(s.ctx, n, deleted)
}

// cycle is an install and an upgrade.
func (s *site) cycle(what string, n int) (install, upgrade cost, err error) {
	install, err = s.install(what, n)
	if err == nil {
		upgrade, err = s.upgrade(what, n, 1)
	}
	return install, upgrade, err
}

func (s *site) passes() (int, error) {
	passes, err := s.operator.Metric("release_action_duration_seconds_count", `action="sync"`, `success="true"`)
	if errors.Is(err, rig.ErrNoSeries) {
		// The series begins with the first pass. awaitPasses fails if it never does.
		return 0, nil
	}
	return int(passes), err
}

func (s *site) hasMadePasses(n int) error {
	passes, err := s.passes()
	if err == nil && passes < n {
		err = fmt.Errorf("%d of %d passes", passes, n)
	}
	return err
}

func (s *site) awaitPasses(n int) error {
	return rig.Until(s.ctx, func() error { return s.hasMadePasses(n) })
}
