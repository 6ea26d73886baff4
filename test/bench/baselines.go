package main

import (
	"bytes"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/test/rig"
)

// placeholder stands for the release's name in what the floor writes.
const placeholder = "floor-name"

// floor makes only the writes that no operator can avoid, with bodies that the
// Helm CLI has made beforehand.
func (b *bench) floor(n int) error {
	return b.onSite(func(s *site) error {
		manifest, record, err := s.sampleRelease()
		if err != nil {
			return err
		}
		clients, err := cluster.NewClients(s.account.Config)
		if err != nil {
			return err
		}
		measured, err := s.measure(n, ownCPU(syscall.RUSAGE_SELF), func() error {
			return s.inParallel(n, writers, func(i int) error { return s.writeRelease(clients, releaseName(i), manifest, record) })
		})
		if err != nil {
			return err
		}
		b.floors[n] = measured
		measured.print(b.prefix + "The floor")
		return s.verify(n, 0)
	})
}

func ownCPU(who int) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		var usage syscall.Rusage
		err := syscall.Getrusage(who, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err
	}
}

// helmInstall returns the arguments that install the chart under a name.
func (s *site) helmInstall(name string) []string {
	return []string{"install", name, filepath.Join(s.dir, "chart"), "--values", filepath.Join(s.dir, "values.json")}
}

func (s *site) writeChart() error {
	return chart(0).Under("chart").With(rig.Files{"values.json": values}).Write(s.dir)
}

// rendered is an object as JSON, and the collection that it goes into.
type rendered struct {
	resource schema.GroupVersionResource
	body     []byte
}

func (s *site) sampleRelease() (objects []rendered, record *corev1.Secret, err error) {
	if err := s.writeChart(); err != nil {
		return nil, nil, err
	}
	const scratch = "kube-public"
	if _, err := s.cluster.Helm(append(s.helmInstall(placeholder), "--namespace", scratch)...); err != nil {
		return nil, nil, err
	}
	manifest, err := s.cluster.Helm("get", "manifest", placeholder, "--namespace", scratch)
	if err != nil {
		return nil, nil, err
	}
	for _, document := range strings.Split(manifest, "---\n")[1:] {
		object := &unstructured.Unstructured{}
		body, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(document, scratch, namespace)))
		if err := errors.Join(err, object.UnmarshalJSON(body)); err != nil {
			return nil, nil, err
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		objects = append(objects, rendered{resource, body})
	}
	record, err = s.cluster.Core.CoreV1().Secrets(scratch).Get(s.ctx, "sh.helm.release.v1."+placeholder+".v1", metav1.GetOptions{})
	return objects, record, err
}

func (s *site) writeRelease(clients *cluster.Clients, name string, objects []rendered, sample *corev1.Secret) error {
	secrets := clients.Core.CoreV1().Secrets(namespace)
	if err := s.form.creation(clients, name, web).Do(s.ctx).Error(); err != nil {
		return err
	}
	record, err := secrets.Create(s.ctx, &corev1.Secret{Type: sample.Type, Data: sample.Data, ObjectMeta: metav1.ObjectMeta{
		Name: "sh.helm.release.v1." + name + ".v1", Labels: map[string]string{"owner": "helm", "name": name, "version": "1", "status": "pending-install"},
	}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	for _, object := range objects {
		client, err := clients.Unstructured(object.resource.GroupVersion())
		if err == nil {
			body := bytes.ReplaceAll(object.body, []byte(placeholder), []byte(name))
			err = client.Post().Namespace(namespace).Resource(object.resource.Resource).Body(body).Do(s.ctx).Error()
		}
		if err != nil {
			return err
		}
	}
	record.Labels["status"] = "deployed"
	if _, err := secrets.Update(s.ctx, record, metav1.UpdateOptions{}); err != nil {
		return err
	}
	const ready = `{"type": "Ready", "status": "True", "reason": "Succeeded", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}`
	return s.form.helmReleases(clients, http.MethodPatch, namespace).Name(name).SubResource("status").SetHeader("Content-Type", string(types.MergePatchType)).
		Body([]byte(`{"status": {"observedGeneration": 1, "conditions": [` + ready + `]}}`)).Do(s.ctx).Error()
}

func (b *bench) helmCLI() error {
	const processes = 4
	return b.onSite(func(s *site) (err error) {
		if err := s.writeChart(); err != nil {
			return err
		}
		b.helm, err = s.measure(b.helmReleases, ownCPU(syscall.RUSAGE_CHILDREN), func() error {
			return s.inParallel(b.helmReleases, processes, func(i int) error {
				_, err := s.cluster.Helm(append(s.helmInstall(releaseName(i)), "--kubeconfig", s.account.Kubeconfig)...)
				return err
			})
		})
		if err != nil {
			return err
		}
		b.helm.print("The Helm CLI: install")
		return s.verify(b.helmReleases, 0)
	})
}
