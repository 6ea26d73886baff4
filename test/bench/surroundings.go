package main

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/test/rig"
)

func (b *bench) amongSecrets() error {
	const secrets, size = 5000, 50 << 10
	return b.onSite(func(s *site) error {
		if err := s.inParallel(secrets, writers, func(i int) error {
			body := make([]byte, size)
			rand.Read(body)
			_, err := s.cluster.Core.CoreV1().Secrets(namespace).Create(s.ctx, &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("unrelated-", i)}, Data: map[string][]byte{"body": body},
			}, metav1.CreateOptions{})
			return err
		}); err != nil {
			return err
		}
		_, upgrade, err := s.cycle("Among 5,000 Secrets", large)
		b.judge("Peak MiB at 1,000, among 5,000 Secrets", upgrade.peakMiB(), 180)
		return err
	})
}

func (b *bench) amongCRDs() error {
	const crds, perGroup = 300, 10
	return b.onSite(func(s *site) error {
		var manifests []string
		for i := range crds {
			_, manifest := rig.CRD(fmt.Sprintf("group-%d.example.com", i/perGroup), fmt.Sprint("Widget", i))
			manifests = append(manifests, manifest)
		}
		if _, err := s.cluster.Kubectl(strings.Join(manifests, "---\n"), "create", "-f", "-"); err != nil {
			return err
		}
		if err := s.awaitKinds("Widget", crds); err != nil {
			return err
		}
		install, upgrade, err := s.cycle("Among 300 CRDs", small)
		b.judgeCPU("CPU per install, among 300 CRDs / without", install, b.installs[small], 1.2)
		b.judgeCPU("CPU per upgrade, among 300 CRDs / without", upgrade, b.upgrades[small], 1.2)
		return err
	})
}

func (s *site) awaitKinds(prefix string, n int) error {
	return rig.Until(s.ctx, func() error {
		apis, err := s.cluster.Discovery.APIs(s.ctx, time.Now())
		if err != nil {
			return err
		}
		kinds := slices.DeleteFunc(apis.Kinds(), func(kind cluster.Resource) bool { return !strings.HasPrefix(kind.GroupVersionKind.Kind, prefix) })
		if len(kinds) < n {
			return fmt.Errorf("%d of %d kinds are served", len(kinds), n)
		}
		return nil
	})
}
