package parity

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// lab is what all sequences share: one control plane and one operator.
type lab struct {
	dir       string
	cluster   *rig.Cluster
	operator  *rig.Operator
	admission *admission
	// repositories serves the folder charts/, which holds the Helm repositories.
	repositories *httptest.Server
	// helmReleases is filled by a watch, so that waiting for the operator costs no requests.
	helmReleases cache.Store

	mu       sync.Mutex
	helmRuns int
	helmCPU  time.Duration
}

var apiServerFlags = []string{
	// No controller would remove the finalizer that this plugin puts on claims.
	"--disable-admission-plugins=StorageObjectInUseProtection",
	// The rest saves CPU. Helm reads the list of all APIs again for each hook, so the
	// groups that no chart uses are off, with the plugins that need them.
	"--runtime-config=" + strings.Join([]string{
		"autoscaling/v1", "autoscaling/v2", "certificates.k8s.io/v1", "events.k8s.io/v1", "flowcontrol.apiserver.k8s.io/v1",
		"node.k8s.io/v1", "policy/v1", "resource.k8s.io/v1", "storage.k8s.io/v1", "",
	}, "=false,"),
	"--disable-admission-plugins=DefaultStorageClass,PersistentVolumeClaimResize,RuntimeClass,LimitRanger,ResourceQuota",
}

// newLab runs the given binary of the operator, or else builds one.
func newLab(t *testing.T, binary string) *lab {
	ctx, l := t.Context(), &lab{dir: t.TempDir(), admission: startAdmission()}
	t.Cleanup(l.admission.Close)
	l.repositories = httptest.NewServer(http.FileServer(http.Dir(filepath.Join(l.dir, "charts"))))
	t.Cleanup(l.repositories.Close)
	var err error
	if binary == "" {
		binary, err = rig.BuildPlainOperator(l.dir)
		require.NoError(t, err)
	}
	// The control plane inherits this, and trades memory for CPU.
	t.Setenv("GOGC", "400")
	l.cluster, err = rig.StartCluster(ctx, filepath.Join(l.dir, "cluster"), apiServerFlags...)
	require.NoError(t, err)
	t.Cleanup(l.cluster.Stop)
	require.NoError(t, l.registerAdmission(ctx))
	require.NoError(t, l.installWidgets())
	require.NoError(t, l.cluster.InstallCRD(ctx))
	// Only hooks are waited for.
	require.NoError(t, l.cluster.StartKubeletFor(ctx, "Job", "Pod"))
	require.NoError(t, l.watchHelmReleases(ctx))
	require.NoError(t, l.awaitAdmission(ctx))

	// The operator acts when a step tells it to, and at no other time.
	l.operator = &rig.Operator{Binary: binary, Kubeconfig: l.cluster.Kubeconfig, Dir: filepath.Join(l.dir, "operator"), Args: []string{
		"--charts-sync-interval=1h", "--retry-backoff=1h",
	}}
	require.NoError(t, l.operator.Start(ctx))
	t.Cleanup(l.operator.Kill)
	return l
}

func (l *lab) installWidgets() error {
	_, err := l.cluster.Kubectl(toJSON(WidgetCRD()), "create", "--validate=false", "--filename=-")
	return err
}

func (l *lab) watchHelmReleases(ctx context.Context) error {
	config := rest.CopyConfig(l.cluster.Config)
	config.Timeout = 0
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(client, v1.SchemeGroupVersion.WithResource("helmreleases"), "", 0, nil, nil).Informer()
	l.helmReleases = informer.GetStore()
	if err := informer.SetTransform(toHelmRelease); err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	return nil
}

func toHelmRelease(item any) (any, error) {
	untyped, ok := item.(*unstructured.Unstructured)
	if !ok {
		return item, nil
	}
	var hr v1.HelmRelease
	return &hr, runtime.DefaultUnstructuredConverter.FromUnstructured(untyped.Object, &hr)
}

// awaitAdmission returns once the API server calls the webhook.
func (l *lab) awaitAdmission(ctx context.Context) error {
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: "probe", Labels: map[string]string{watchedLabel: "true"}, Annotations: map[string]string{refusedAnnotation: "true"},
	}}
	return rig.Until(ctx, func() error {
		_, err := l.cluster.Core.CoreV1().ConfigMaps("default").Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil && strings.Contains(err.Error(), refusalMessage) {
			return nil
		}
		return errors.Join(errors.New("the admission webhook refuses nothing"), err)
	})
}
