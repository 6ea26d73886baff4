package e2e

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/fixture"
)

func TestUpgradingTheOperatorMakesNoRevision(t *testing.T) {
	t.Parallel()
	files := must(filepath.Glob("testdata/released/*.yaml"))
	if len(files) == 0 {
		t.Fatal("there is no fixture: run hack/fixture.sh")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { isolated(t).in(fixture.Namespace).upgradeFrom(file) })
	}
}

func (w *world) upgradeFrom(file string) {
	w.NoError(w.cluster.InstallCRD(w.ctx))
	objects, helmReleases := w.loadFixture(file)
	histories := map[string]string{}
	for _, hr := range helmReleases {
		histories[hr.Name] = w.history(hr.Name)
		w.NotEmpty(histories[hr.Name])
	}

	w.start()
	for _, old := range helmReleases {
		// The stop below lets a pass that has been counted write its report.
		w.actionsReach(old.Name, "sync", 1)
	}
	w.Zero(w.operator.Terminate())
	w.NotContains(w.operator.Log(), "step=upgrade")
	for _, old := range helmReleases {
		now := w.helmRelease(old.Name)
		w.Equal(histories[old.Name], w.history(old.Name), old.Name)
		w.Equal(condition(old, v1.ConditionReady).Reason, condition(now, v1.ConditionReady).Reason, old.Name)
		w.Equal(conditions(old), conditions(now), old.Name)
		w.Equal(old.Status.Plan, now.Status.Plan, old.Name)
		w.Equal(old.Status.BoundResources, now.Status.BoundResources, old.Name)
	}
	for _, old := range objects {
		w.isAsStored(old)
	}

	// The id is the one that the old operator published.
	w.patch("HelmRelease", "awaiting", "{metadata: {annotations: {"+v1.ApproveAnnotation+": '"+helmReleases["awaiting"].Status.Plan.ID+"'}}}")
	w.start().ready("awaiting")
	w.Equal("1:superseded 2:deployed", w.history("awaiting"))
	w.Equal("approved", w.greeting("awaiting-app"))
}

// isAsStored allows for new labels and annotations, and for no other change.
func (w *world) isAsStored(old *unstructured.Unstructured) {
	w.t.Helper()
	what, now := old.GetKind()+" "+old.GetName(), w.get(old.GetKind(), old.GetName())
	w.NotNil(now, what)
	w.Equal(old.GetUID(), now.GetUID(), what)
	w.Equal(old.GetGeneration(), now.GetGeneration(), what)
	w.Equal(old.Object["data"], now.Object["data"], what)
	w.Subset(now.GetLabels(), old.GetLabels(), what)
	if old.GetName() == crds.LeaseName {
		// Reservations that have run out are dropped at the next write, and owners stay.
		w.Contains(now.GetAnnotations()[crds.Annotation], `"shippeds.released.example.com":{"owner":"released/crds"`)
	} else if old.GetLabels()[claims.KindLabel] != string(claims.Chart) {
		w.Subset(now.GetAnnotations(), old.GetAnnotations(), what)
	}
}

// etcdFolders says where the API server keeps each kind, below /registry.
var etcdFolders = map[string]string{
	"Namespace": "namespaces", "Secret": "secrets", "ConfigMap": "configmaps", "Lease": "leases",
	"HelmRelease": "helm.fluxcd.io/helmreleases", "CustomResourceDefinition": "apiextensions.k8s.io/customresourcedefinitions",
}

// loadFixture writes to etcd, since the API server would give each object a new UID. It
// changes only what depends on the port of the git server, and the commit.
func (w *world) loadFixture(file string) ([]*unstructured.Unstructured, map[string]*v1.HelmRelease) {
	var recorded, moved fixture.Fixture
	text := must(os.ReadFile(file))
	w.NoError(yaml.Unmarshal(text, &recorded))
	commit, flags, err := recorded.Serve(w.git, w.t.TempDir())
	w.NoError(err)
	w.operator.Args = append(w.operator.Args, flags...)

	replacements := []string{strings.TrimPrefix(recorded.Server, "http://"), strings.TrimPrefix(w.git.URL, "http://"), recorded.Commit, commit}
	policy := must(claims.NewPolicy(claims.ScopeRelease, nil))
	for _, hr := range w.helmReleasesAmong(recorded.Objects) {
		before := must(policy.SourceKey(fluxv1.DefOf(hr))).Lease
		w.Contains(string(text), "name: "+before, "the Lease of the chart of %s", hr.Name)
		hr.Spec.Chart.Git = strings.Replace(hr.Spec.Chart.Git, recorded.Server, w.git.URL, 1)
		hr.Spec.Chart.Repository = strings.Replace(hr.Spec.Chart.Repository, recorded.Server, w.git.URL, 1)
		replacements = append(replacements, before, must(policy.SourceKey(fluxv1.DefOf(hr))).Lease)
	}
	w.NoError(yaml.Unmarshal([]byte(strings.NewReplacer(replacements...).Replace(string(text))), &moved))
	for _, object := range moved.Objects {
		key := path.Join("/registry", etcdFolders[object.GetKind()], object.GetNamespace(), object.GetName())
		w.NoError(w.cluster.PutInEtcd(w.ctx, key, must(object.MarshalJSON())))
	}
	w.Len(must(w.cluster.HelmReleases(w.ns).List(w.ctx, metav1.ListOptions{})).Items, len(w.helmReleasesAmong(moved.Objects)))
	return moved.Objects, w.helmReleasesAmong(moved.Objects)
}

func (w *world) helmReleasesAmong(objects []*unstructured.Unstructured) map[string]*v1.HelmRelease {
	found := map[string]*v1.HelmRelease{}
	for _, object := range objects {
		if object.GetKind() == "HelmRelease" {
			hr := &v1.HelmRelease{}
			w.NoError(json.Unmarshal(must(object.MarshalJSON()), hr))
			found[hr.Name] = hr
		}
	}
	return found
}
