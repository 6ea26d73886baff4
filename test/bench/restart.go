package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/helmoperator/helm-operator/test/rig"
)

// restart times a new operator, from its start until it has checked n releases. The benchmark
// follows no statuses meanwhile: its own copy of every HelmRelease would compete with the operator's.
func (s *site) restart(n int) error {
	s.stopOperator()
	measured, err := s.measure(n, func() (time.Duration, error) { return 0, nil }, func() error {
		if err := s.startProcess(); err != nil {
			return err
		}
		return s.awaitPassesAtRest(n)
	})
	if err != nil {
		return err
	}
	// The process is new, so all of its CPU counts.
	var cpuErr, peakErr error
	measured.cpu, cpuErr = s.usage.cpu()
	measured.peak, peakErr = s.usage.peakMemory()
	measured.print(s.prefix + "The operator: restart")
	s.judge(fmt.Sprintf("Restart with %d: seconds until all are checked", n), measured.wall.Seconds(), map[int]float64{large: 10, most: 20}[n])
	s.judge(fmt.Sprintf("Restart with %d: writes", n), measured.writes, 0)
	return errors.Join(cpuErr, peakErr)
}

// awaitPassesAtRest is awaitPasses that scrapes only while the operator uses less than a quarter of a core.
// A scrape has series for every release, so one after another would slow down the work that they are to time.
func (s *site) awaitPassesAtRest(n int) error {
	var usedBefore time.Duration
	polledAt := time.Now()
	return rig.Until(s.ctx, func() error {
		used, err := s.usage.cpu()
		if err != nil {
			return err
		}
		isBusy := used-usedBefore > time.Since(polledAt)/4
		usedBefore, polledAt = used, time.Now()
		if isBusy {
			return errors.New("the operator is still busy")
		}
		return s.hasMadePasses(n)
	})
}
