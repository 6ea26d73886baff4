package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// tenThousand installs that many releases, upgrades them by one commit, and restarts the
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
		commit, err := s.repo.Commit(chart(1).Under(chartPath))
		if err != nil {
			return err
		}
		b.upgrades[most], err = s.measureOperator("The operator: upgrade", most, func() error {
			return cmp.Or(s.release(most/100, commit), others.time(commit), s.statuses.await(s.ctx, most, commit))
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

const (
	otherNamespace   = "kube-public"
	inOtherNamespace = 20
)

func (s *site) newBystanders() (*bystanders, error) {
	b := &bystanders{site: s, keys: []types.NamespacedName{{Namespace: namespace, Name: "urgent"}}}
	for i := range inOtherNamespace {
		b.keys = append(b.keys, types.NamespacedName{Namespace: otherNamespace, Name: fmt.Sprint("other-", i)})
	}
	_, firstErr := b.commit(namespace)
	commit, err := b.commit(otherNamespace)
	for _, key := range b.keys {
		if err == nil {
			_, err = s.cluster.HelmReleases(key.Namespace).Create(s.ctx, helmRelease(key.Name, s.repo.URL, key.Namespace), metav1.CreateOptions{})
		}
	}
	if err := errors.Join(firstErr, err); err != nil {
		return nil, err
	}
	return b, s.statuses.await(s.ctx, len(b.keys), commit)
}

// commit changes the chart of the bystanders in a namespace.
func (b *bystanders) commit(namespace string) (string, error) {
	b.edition++
	return b.repo.Commit(chart(100 + b.edition).Under(namespace))
}

// time makes its changes while the upgrades to a commit are queued.
func (b *bystanders) time(backlog string) error {
	var single, several []float64
	// A release of the backlog that gets its turn after a later commit is ready at that one.
	b.statuses.countAs(backlog, func(name string) bool {
		return !slices.ContainsFunc(b.keys, func(key types.NamespacedName) bool { return key.Name == name })
	})
	for range 5 {
		for in, n := range map[string]int{namespace: 1, otherNamespace: inOtherNamespace} {
			commit, err := b.commit(in)
			started := time.Now()
			if err := cmp.Or(err, b.release(n, commit)); err != nil {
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
		if err := b.cluster.HelmReleases(key.Namespace).Delete(b.ctx, key.Name, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return b.statuses.await(b.ctx, len(b.keys), deleted)
}
