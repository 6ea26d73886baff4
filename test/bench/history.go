package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// cohort is releases that follow one folder, and what their upgrades have cost.
type cohort struct {
	name    string
	edition int
	total   cost
}

// withHistory upgrades releases with a full history and young ones in turn, so that
// a drift in the machine's speed hits both alike.
func (b *bench) withHistory() error {
	const size, kept, rounds = 100, 10, 4
	return b.onSite(func(s *site) error {
		old, young := &cohort{name: "old"}, &cohort{name: "young"}
		err := cmp.Or(s.startOperator(), s.enrol(old, size), s.enrol(young, size))
		for old.edition < kept-1 && err == nil {
			err = s.advance(old, size)
		}
		old.total = cost{}
		for range rounds {
			err = cmp.Or(err, s.advance(old, size), s.advance(young, size))
		}
		if err != nil {
			return err
		}
		young.total.print("With one to four revisions: upgrade")
		old.total.print("With ten revisions: upgrade")
		b.judgeCPU("CPU per upgrade, with ten revisions / with few", old.total, young.total, 1.2)
		if records, err := s.count(cluster.Secrets, "owner=helm"); records != size*(kept+1+rounds) {
			return errors.Join(err, fmt.Errorf("there are %d records", records))
		}
		return nil
	})
}

func (s *site) enrol(c *cohort, size int) error {
	commit, err := s.repo.Commit(chart(0).Under(c.name))
	if err != nil {
		return err
	}
	return s.feed(size, func(i int) *v1.HelmRelease { return helmRelease(fmt.Sprint(c.name, "-", i), s.repo.URL, c.name) }, commit)
}

func (s *site) advance(c *cohort, size int) error {
	c.edition++
	commit, err := s.repo.Commit(chart(c.edition).Under(c.name))
	if err != nil {
		return err
	}
	spent, err := s.measure(size, s.usage.cpu, func() error { return s.release(size, commit) })
	c.total = c.total.plus(spent)
	return err
}
