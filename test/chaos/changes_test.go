//go:build linux

package chaos

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/parity"
	"github.com/helmoperator/helm-operator/test/rig"
)

type repository struct {
	*rig.Repo
	// name is also that of the HelmRepository with the same chart.
	name     string
	versions *parity.Versions
	latest   *edition
}

// edition is one version of a chart. Its number is unique across repositories.
type edition struct {
	number      int
	files       rig.Files
	objects     []parity.Object
	committedAt time.Time
}

func (e *edition) version() string { return fmt.Sprintf("0.%d.0", e.number) }

// newEdition adds three objects to a generated chart. The ConfigMap, named after the release, tells
// which edition and which values it was written for. The Deployment is refused if the values are
// broken. The ServiceAccount has another name in each edition, so that an attempt which is cut short
// has something to leave behind.
func newEdition(number int, versions *parity.Versions) *edition {
	e := &edition{number: number, committedAt: time.Now()}
	e.files, e.objects = versions.Next()
	metadata := func(suffix string) string {
		return fmt.Sprintf(`metadata: {name: "{{ .Release.Name }}%s", labels: {%s: "true"}}`, suffix, parity.Label)
	}
	e.files = e.files.With(rig.Files{
		"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: generated, version: %s, dependencies: [{name: sub, version: 1.0.0}]}", e.version()),
		"templates/marker.yaml": fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, %s,
  data: {greeting: "{{ .Values.global.greeting }}", edition: "%d", only-in-%[2]d: present}}`, metadata(""), number),
		"templates/edition.yaml": fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount, %s}`, metadata(fmt.Sprint("-", number))),
		"templates/workload.yaml": fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, %s, spec: {replicas: {{ .Values.replicas }},
  selector: {matchLabels: {app: main}}, template: {metadata: {labels: {app: main}}, spec: {containers: [{name: main, image: fine}]}}}}`, metadata("")),
	})
	return e
}

// objectsIn returns all objects of the edition for one release.
func (e *edition) objectsIn(release string) []parity.Object {
	objects := []parity.Object{
		{Resource: cluster.ConfigMaps, Namespace: release, Name: release},
		{Resource: deployments, Namespace: release, Name: release},
		{Resource: corev1.SchemeGroupVersion.WithResource("serviceaccounts"), Namespace: release, Name: fmt.Sprint(release, "-", e.number)},
	}
	for _, o := range e.objects {
		objects = append(objects, o.In(release))
	}
	return objects
}

func (r *run) populate() {
	for i := range 3 {
		name := fmt.Sprint("charts", i)
		repo, err := r.git.NewRepo(name)
		r.NoError(err)
		r.repos = append(r.repos, &repository{Repo: repo, name: name, versions: parity.NewVersions(*seed*10 + uint64(i))})
		r.commit(r.repos[i])
	}
	for i := range *releaseCount {
		rel := &release{
			name: fmt.Sprint("r", i), site: r.local, repo: r.repos[i%len(r.repos)], shard: shards[r.changes.IntN(len(shards))],
			style: i / 2 % 4, fluxV2: i%2 == 1, isRemote: i%3 == 2,
		}
		if rel.isRemote {
			rel.site = r.remote
		}
		for _, name := range []string{rel.name, rel.name + "-other"} {
			_, err := rel.site.Core.CoreV1().Namespaces().Create(r.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
			r.NoError(err)
		}
		r.releases = append(r.releases, rel)
		r.create(rel)
	}
}

// count tallies a kind of change, and returns a name that is new.
func (r *run) count(kind string) string {
	r.made[kind]++
	return fmt.Sprint(kind, r.made[kind])
}

// change makes one random change, as a user would.
func (r *run) change() {
	rel, repo := r.releases[r.changes.IntN(len(r.releases))], r.repos[r.changes.IntN(len(r.repos))]
	switch roll, other := r.changes.IntN(100), r.changes.IntN(2); {
	case rel.gate == approval && roll < 50:
		r.approve(rel)
	case rel.gate != noGate && roll >= 75:
		rel.gate = noGate
		r.edit(rel, "lift")
	case roll < 4:
		r.commit(repo)
	case roll < 18 && !r.onlyEdits:
		// The successor arrives while its predecessor is still being torn down. It may be of the other API and in the other shard.
		r.delete(rel)
		rel.broken, rel.fluxV2, rel.shard = false, other == 1, shards[roll%len(shards)]
		r.create(rel)
	case roll < 30:
		rel.repo = repo
		r.edit(rel, "repoint")
	case roll < 40:
		rel.broken = true
		r.edit(rel, "break")
	case roll < 52:
		rel.shard = shards[other]
		r.edit(rel, "move")
	case roll < 62:
		rel.gate = []gate{approval, closedWindow}[other]
		r.edit(rel, "gate")
	default:
		rel.broken = false
		r.edit(rel, "edit")
	}
}

func (r *run) commit(repo *repository) {
	r.count("commit")
	repo.latest = newEdition(r.made["commit"], repo.versions)
	r.note(entry{committed: repo.latest})
	for _, rel := range r.releases {
		if rel.repo == repo {
			r.noteSpec(rel)
		}
	}
	for _, folder := range []string{"templates", "charts"} {
		r.NoError(os.RemoveAll(filepath.Join(repo.Dir, folder)))
	}
	_, err := repo.Commit(repo.latest.files)
	r.NoError(err)
	r.publish(repo)
}

func (r *run) publish(repo *repository) {
	_, err := r.sources.Publish(r.ctx, "HelmRepository", home, repo.name, repo.latest.files)
	r.NoError(err)
}

func (r *run) helmReleases(rel *release) dynamic.ResourceInterface {
	return r.local.Dynamic.Resource(rel.resource()).Namespace(home)
}

func (r *run) patch(api dynamic.ResourceInterface, name string, patch tree) error {
	encoded, err := json.Marshal(patch)
	if err == nil {
		_, err = api.Patch(r.ctx, name, types.MergePatchType, encoded, metav1.PatchOptions{})
	}
	return err
}

func (r *run) create(rel *release) {
	rel.helmRelease, rel.isDeleted = r.count("create"), false
	rel.greeting = rel.helmRelease
	r.noteSpec(rel)
	_, err := r.helmReleases(rel).Create(r.ctx, &unstructured.Unstructured{Object: rel.object()}, metav1.CreateOptions{})
	r.NoError(err)
}

// edit applies the release's spec. Each edit has another greeting, by which the checks know it.
func (r *run) edit(rel *release, kind string) {
	rel.greeting = r.count(kind)
	r.noteSpec(rel)
	r.NoError(r.patch(r.helmReleases(rel), rel.helmRelease, rel.object()))
}

// approve approves the plan that is waiting, if the status has one for the present spec.
func (r *run) approve(rel *release) {
	seen, err := r.read(rel)
	r.NoError(err)
	if plan := seen.Reported.Plan; plan != nil && seen.IsObserved() {
		r.count("approve")
		r.note(entry{release: rel.name, approved: rel.greeting})
		r.NoError(r.patch(r.helmReleases(rel), rel.helmRelease, tree{"metadata": tree{"annotations": tree{v1.ApproveAnnotation: plan.ID}}}))
	}
}

func (r *run) delete(rel *release) {
	r.count("delete")
	rel.isDeleted = true
	r.NoError(r.helmReleases(rel).Delete(r.ctx, rel.helmRelease, metav1.DeleteOptions{}))
}
