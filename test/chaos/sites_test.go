//go:build linux

package chaos

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/test/parity"
	"github.com/helmoperator/helm-operator/test/rig"
)

// auditPolicy logs every write, and the bodies that the checks read.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  - {level: None, verbs: [get, list, watch]}
  - {level: None, users: ["system:apiserver"]}
  - {level: None, resources: [{resources: [events]}]}
  - level: RequestResponse
    resources:
      - {resources: [configmaps]}
      - {group: coordination.k8s.io}
      - {group: helm.fluxcd.io}
      - {group: helm.toolkit.fluxcd.io}
  - {level: Metadata}
`

// site is one control plane, which the operators reach through a proxy.
type site struct {
	*rig.Cluster
	dir         string
	proxy       *rig.Proxy
	resources   []schema.GroupVersionResource
	stopKubelet func()
}

func (s *site) auditLog() string { return filepath.Join(s.dir, "audit.log") }

func (r *run) startSite(dir string, hasHelmReleases bool) (s *site, err error) {
	s = &site{dir: dir, resources: parity.Resources()}
	if err := (rig.Files{"audit.yaml": auditPolicy}).Write(dir); err != nil {
		return nil, err
	}
	s.Cluster, err = rig.StartCluster(r.ctx, dir, "--audit-policy-file=audit.yaml", "--audit-log-path=audit.log", "--audit-log-maxsize=10000",
		// No controller would remove the finalizer that this plugin puts on claims.
		"--disable-admission-plugins=StorageObjectInUseProtection")
	if err != nil {
		return nil, err
	}
	r.t.Cleanup(s.Stop)
	crd, _ := json.Marshal(parity.WidgetCRD()) // It is plain data.
	_, err = s.Kubectl(string(crd), "create", "--validate=false", "--filename=-")
	if hasHelmReleases {
		s.resources = append(s.resources, fluxV1Releases, fluxV2Releases, helmCharts, helmCharts.GroupVersion().WithResource("helmrepositories"))
		err = cmp.Or(err, s.InstallCRD(r.ctx), s.InstallFluxCRDs(r.ctx))
	}
	if err := cmp.Or(err, s.awaitServed(r.ctx), s.startKubelet(r.ctx)); err != nil {
		return nil, err
	}
	s.proxy, err = s.StartProxy(dir)
	if err != nil {
		return nil, err
	}
	r.t.Cleanup(s.proxy.Stop)
	s.proxy.Judge(r.traffic.judge)
	return s, nil
}

// awaitServed returns once an API server that has just started serves the custom resources too.
func (s *site) awaitServed(ctx context.Context) error {
	return rig.Until(ctx, func() (err error) {
		for _, resource := range s.resources {
			_, listErr := s.Metadata.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
			err = cmp.Or(err, listErr)
		}
		return err
	})
}

// startKubelet replaces any that runs, whose watches would not notice a restore of etcd.
func (s *site) startKubelet(ctx context.Context) error {
	if s.stopKubelet != nil {
		s.stopKubelet()
	}
	ctx, s.stopKubelet = context.WithCancel(ctx)
	if err := s.Core.CoreV1().Nodes().DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		return err
	}
	return s.StartKubeletFor(ctx, "Deployment", "Job", "Pod", "StatefulSet", "PersistentVolumeClaim")
}

// startSources replaces the stand-in for source-controller, and has it serve the latest charts.
func (r *run) startSources() {
	if r.stopSources != nil {
		r.stopSources()
	}
	var ctx context.Context
	var err error
	ctx, r.stopSources = context.WithCancel(r.ctx)
	r.sources, err = r.local.StartSourceController(ctx)
	r.NoError(err)
	for _, repo := range r.repos {
		r.publish(repo)
	}
	// The artifacts of the HelmCharts that exist were at the former stand-in's address.
	charts := r.local.Dynamic.Resource(helmCharts).Namespace(home)
	list, err := charts.List(r.ctx, metav1.ListOptions{})
	r.NoError(err)
	for _, chart := range list.Items {
		err := r.patch(charts, chart.GetName(), tree{"metadata": tree{"annotations": tree{"reconcile.fluxcd.io/requestedAt": r.sources.URL}}})
		r.True(err == nil || apierrors.IsNotFound(err), err)
	}
}

const kubeConfigSecret = "remote"

func (r *run) shareKubeConfig() {
	content, err := os.ReadFile(r.remote.proxy.Kubeconfig)
	r.NoError(err)
	_, err = r.local.Core.CoreV1().Secrets(home).Create(r.ctx,
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: kubeConfigSecret}, Data: map[string][]byte{"value": content}}, metav1.CreateOptions{})
	r.NoError(err)
}

// keepEvidence moves the logs of a failed run out of its temporary folder.
func (r *run) keepEvidence() {
	dir, err := os.MkdirTemp("", "helm-operator-chaos-")
	if err == nil {
		err = errors.Join(
			os.Rename(r.local.auditLog(), filepath.Join(dir, "local.audit")), os.Rename(r.remote.auditLog(), filepath.Join(dir, "remote.audit")),
			os.WriteFile(filepath.Join(dir, "operators.log"), []byte(r.replicas.logs.String()), 0o600),
			os.WriteFile(filepath.Join(dir, "diary"), []byte(describe(r.diary)), 0o600))
	}
	r.t.Logf("the logs are in %s (%v)", dir, err)
}
