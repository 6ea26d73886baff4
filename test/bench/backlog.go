package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// tenThousand installs that many releases, upgrades them by one new chart, and restarts the
// operator. While over 5,000 upgrades are queued, it times other work.
func (b *bench) tenThousand() error {
	return b.onSite(func(s *site) (err error) {
		b.installs[most], err = s.install("The operator", most)
		if err != nil {
			return err
		}
		others, err := s.newBystanders()
		if err != nil {
			return err
		}
		revision, offer, err := s.form.prepare(1, charts{web: chart(1)})
		if err != nil {
			return err
		}
		b.upgrades[most], err = s.measureOperator("The operator: upgrade", most, func() error {
			return cmp.Or(s.offerAndAwait(offer, most/100, revision), others.time(revision), s.statuses.await(s.ctx, most, revision))
		})
		b.judge("Peak MiB at 10,000", b.upgrades[most].peakMiB(), 500)
		return cmp.Or(err, others.remove(), s.verify(most, 1), s.restart(most))
	})
}

// bystanders are releases with charts of their own: one in the namespace of the backlog, and a few in another.
type bystanders struct {
	*site
	keys    []types.NamespacedName
	edition int
}

const inOtherNamespace = 20

// These are the bystanders' sources.
var (
	urgent    = types.NamespacedName{Namespace: namespace, Name: "urgent"}
	elsewhere = types.NamespacedName{Namespace: "kube-public", Name: "other"}
)

func (s *site) newBystanders() (*bystanders, error) {
	b := &bystanders{site: s, edition: 100}
	revision, err := s.form.publish(b.edition, charts{urgent: chart(b.edition), elsewhere: chart(b.edition)})
	for i, source := range append(slices.Repeat([]types.NamespacedName{elsewhere}, inOtherNamespace), urgent) {
		key := types.NamespacedName{Namespace: source.Namespace, Name: fmt.Sprint(source.Name, "-", i)}
		b.keys = append(b.keys, key)
		err = errors.Join(err, s.form.creation(s.cluster.Clients, key.Name, source).Do(s.ctx).Error())
	}
	if err != nil {
		return nil, err
	}
	return b, s.statuses.await(s.ctx, len(b.keys), revision)
}

// time makes its changes while the upgrades to a revision are queued.
func (b *bystanders) time(backlog string) error {
	var single, several []float64
	// A release of the backlog that gets its turn after a later commit is ready at that one.
	b.statuses.countAs(backlog, func(name string) bool {
		return !slices.ContainsFunc(b.keys, func(key types.NamespacedName) bool { return key.Name == name })
	})
	for range 5 {
		for source, n := range map[types.NamespacedName]int{urgent: 1, elsewhere: inOtherNamespace} {
			b.edition++
			revision, offer, err := b.form.prepare(b.edition, charts{source: chart(b.edition)})
			if err != nil {
				return err
			}
			started := time.Now()
			if err := b.offerAndAwait(offer, n, revision); err != nil {
				return err
			}
			if n == 1 {
				single = append(single, time.Since(started).Seconds())
			} else {
				several = append(several, time.Since(started).Seconds())
			}
		}
	}
	if done, _ := b.statuses.count([]string{backlog}); done > most/2 {
		return fmt.Errorf("only %d upgrades were still queued", most-done)
	}
	b.judge("One change behind 5,000 upgrades: slowest seconds", slices.Max(single), 2)
	b.judge("20 changes in another namespace: slowest seconds", slices.Max(several), 10)
	return nil
}

func (b *bystanders) remove() error {
	for _, key := range b.keys {
		if err := b.form.helmReleases(b.cluster.Clients, http.MethodDelete, key.Namespace).Name(key.Name).Do(b.ctx).Error(); err != nil {
			return err
		}
	}
	return b.statuses.await(b.ctx, len(b.keys), deleted)
}
