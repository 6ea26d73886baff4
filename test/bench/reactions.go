package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// reactions times a chain of dependencies, and the repair of drift.
func (b *bench) reactions() error {
	const links = 10
	return b.onSite(func(s *site) error {
		commit, err := s.repo.Commit(chart(0).Under(chartPath))
		if err := cmp.Or(err, s.startOperator()); err != nil {
			return err
		}
		chain, err := s.measureOperator("A chain of dependencies: install", links, func() error {
			return s.feed(links, func(i int) *v1.HelmRelease {
				hr := helmRelease(releaseName(i), s.repo.URL, chartPath)
				hr.Spec.DriftDetection.Mode = v1.DriftEnabled
				if i < links-1 {
					hr.Spec.DependsOn = []v1.ObjectReference{{Name: releaseName(i + 1)}}
				}
				return hr
			}, commit)
		})
		b.judge("A chain of ten: seconds", chain.wall.Seconds(), 5)
		var slowest time.Duration
		for i := 0; i < links && err == nil; i++ {
			started := time.Now()
			err = s.driftAndRepair(releaseName(i))
			slowest = max(slowest, time.Since(started))
		}
		b.judge("An edit and a deletion, both repaired: slowest seconds", slowest.Seconds(), 2)
		return cmp.Or(err, s.verify(links, 0))
	})
}

func (s *site) driftAndRepair(name string) error {
	deployments, services := s.cluster.Core.AppsV1().Deployments(namespace), s.cluster.Core.CoreV1().Services(namespace)
	_, err := deployments.Patch(s.ctx, name, types.MergePatchType, []byte(`{"spec": {"replicas": 9}}`), metav1.PatchOptions{FieldManager: "bench"})
	if err := errors.Join(err, services.Delete(s.ctx, name, metav1.DeleteOptions{})); err != nil {
		return err
	}
	return rig.Until(s.ctx, func() error {
		deployment, err := deployments.Get(s.ctx, name, metav1.GetOptions{})
		if err == nil && *deployment.Spec.Replicas != 0 {
			return errors.New("the Deployment is not repaired")
		}
		_, serviceErr := services.Get(s.ctx, name, metav1.GetOptions{})
		return errors.Join(err, serviceErr)
	})
}

// failover times how long after the leader's end a standby is at work.
func (b *bench) failover() error {
	const rounds = 3
	return b.onSite(func(s *site) error {
		start := func(i int) (*rig.Operator, error) {
			operator := &rig.Operator{Binary: b.binary, Kubeconfig: s.account.Kubeconfig, Dir: filepath.Join(s.dir, fmt.Sprint(i)), Args: []string{"--leader-elect"}}
			return operator, operator.Start(s.ctx)
		}
		leader, err := start(0)
		if err != nil {
			return err
		}
		defer func() { leader.Kill() }()
		var slowest [2]time.Duration
		for i := range 2 * rounds {
			if err := s.awaitLeading(leader); err != nil {
				return err
			}
			standby, err := start(i + 1)
			if err != nil {
				return err
			}
			started := time.Now()
			if i%2 == 0 {
				leader.Terminate()
			} else {
				leader.Kill()
			}
			leader = standby
			if s.awaitLeading(leader) != nil {
				return errors.New("the standby did not take over")
			}
			slowest[i%2] = max(slowest[i%2], time.Since(started))
		}
		b.judge("Failover after a stop: slowest seconds", slowest[0].Seconds(), 3)
		b.judge("Failover after a kill: slowest seconds", slowest[1].Seconds(), 20)
		return nil
	})
}

func (s *site) awaitLeading(operator *rig.Operator) error {
	return operator.Await(s.ctx, func() error {
		if leading, err := operator.Metric("leader"); leading != 1 {
			return cmp.Or(err, errors.New("it does not lead"))
		}
		return nil
	})
}
