package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// The Secret and the ConfigMap each set the pod annotation of their own name.
const (
	valuesSecret    = "secret"
	valuesConfigMap = "configmap"
)

// changedValues times how soon a changed Secret or ConfigMap reaches the releases that read it.
func (b *bench) changedValues() error {
	const readers, rounds = 10, 5
	return b.onSite(func(s *site) error {
		commit, err := s.repo.Commit(chart(0).Under(chartPath))
		if err := cmp.Or(err, s.setValues(valuesSecret, "first"), s.setValues(valuesConfigMap, "first"), s.startOperator()); err != nil {
			return err
		}
		err = s.feed(readers, func(i int) *v1.HelmRelease {
			hr := helmRelease(releaseName(i), s.repo.URL, chartPath)
			hr.Spec.ValuesFrom = []v1.ValuesFromSource{
				{SecretKeyRef: &v1.KeySelector{Name: valuesSecret}}, {ConfigMapKeyRef: &v1.KeySelector{Name: valuesConfigMap}},
			}
			return hr
		}, commit)
		var slowest time.Duration
		for i := 0; i < 2*rounds && err == nil; i++ {
			source, value, started := []string{valuesSecret, valuesConfigMap}[i%2], fmt.Sprint("change-", i), time.Now()
			err = s.setValues(source, value)
			if err == nil {
				err = s.awaitAnnotated(readers, source, value)
			}
			slowest = max(slowest, time.Since(started))
		}
		b.judge("Changed values reach ten releases: slowest seconds", slowest.Seconds(), 2)
		return err
	})
}

func (s *site) setValues(source, value string) (err error) {
	data := map[string]string{"values.yaml": fmt.Sprintf("podAnnotations: {%s: %s}", source, value)}
	api, options := s.cluster.Core.CoreV1(), metav1.ApplyOptions{FieldManager: "bench"}
	if source == valuesSecret {
		_, err = api.Secrets(namespace).Apply(s.ctx, corev1.Secret(source, namespace).WithStringData(data), options)
	} else {
		_, err = api.ConfigMaps(namespace).Apply(s.ctx, corev1.ConfigMap(source, namespace).WithData(data), options)
	}
	return err
}

func (s *site) awaitAnnotated(n int, key, value string) error {
	return rig.Until(s.ctx, func() error {
		list, err := s.cluster.Core.AppsV1().Deployments(namespace).List(s.ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		annotated := 0
		for _, deployment := range list.Items {
			if deployment.Spec.Template.Annotations[key] == value {
				annotated++
			}
		}
		if annotated != n {
			return errors.New("not every Deployment has the new value")
		}
		return nil
	})
}
