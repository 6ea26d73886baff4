package chaos

import (
	"encoding/json"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

const maxHistory = 3

type repository struct {
	*rig.Repo
	// edition is written into the chart, and is unique across repositories.
	edition string
	// name is that of the HelmRepository with the same chart, and version the chart's, as unique as edition.
	name, version string
}

// release is the model of one Helm release. HelmReleases come and go under it.
type release struct {
	name, helmRelease string
	repo              *repository
	greeting          string
	broken            bool
	// style decides which lifecycle features the spec turns on.
	style int
	// fluxV2 is set while its HelmRelease is one of Flux 2.
	fluxV2 bool
}

// chart has an object and a field whose names change with each edition, so that
// an attempt which is cut short has something to leave behind.
func chart(edition string) rig.Files {
	hook := func(name, events string) string {
		return fmt.Sprintf(`{{ if .Values.hooks }}{apiVersion: v1, kind: Pod, spec: {containers: [{name: main, image: fine}]},
  metadata: {name: "{{ .Release.Name }}-%s", annotations: {helm.sh/hook: %q}}}{{ end }}`, name, events)
	}
	return rig.SampleChart().With(rig.Files{
		"templates/edition.yaml": `{apiVersion: v1, kind: ServiceAccount, metadata: {name: "{{ .Release.Name }}-` + edition + `"}}`,
		"templates/configmap.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"},
  data: {greeting: "{{ .Values.greeting }}", ` + edition + `: present}}`,
		"templates/hook.yaml": hook("hook", "pre-install,pre-upgrade,post-rollback,pre-delete"),
		"templates/test.yaml": hook("test", "test"),
	})
}

func (r *run) populate() {
	for i := range 3 {
		name := fmt.Sprint("charts", i)
		repo, err := r.git.NewRepo(name)
		r.NoError(err)
		r.repos = append(r.repos, &repository{Repo: repo, name: name})
		r.commit(r.repos[i])
	}
	for i := range *releaseCount {
		r.releases = append(r.releases, &release{name: fmt.Sprint("r", i), repo: r.repos[i%len(r.repos)], greeting: "first", style: i / 2 % 4, fluxV2: i%2 == 1})
		r.create(r.releases[i])
	}
}

func (rel *release) values() []byte {
	replicas := 1
	if rel.broken {
		replicas = -1
	}
	return fmt.Appendf(nil, `{"greeting": %q, "replicas": %d, "hooks": %t}`, rel.greeting, replicas, rel.style > 2)
}

func (rel *release) spec() v1.HelmReleaseSpec {
	return v1.HelmReleaseSpec{
		ReleaseName: rel.name, Chart: v1.ChartSource{Git: rel.repo.URL}, MaxHistory: new(maxHistory),
		Wait: new(rel.style > 0), Rollback: v1.Rollback{Enable: rel.style > 1}, Test: v1.Test{Enable: rel.style > 2},
		Values: &apiextensionsv1.JSON{Raw: rel.values()},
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
	switch roll := r.changes.IntN(100); {
	case roll < 8:
		r.commit(repo)
		r.NoError(r.operator.SyncGit())
	case roll < 25:
		// The successor arrives while its predecessor is still being torn down. It may be of the other API.
		r.delete(rel)
		rel.broken, rel.fluxV2 = false, r.changes.IntN(2) == 1
		r.create(rel)
	case roll < 40:
		rel.repo = repo
		r.edit(rel, "repoint")
	case roll < 52:
		r.mu.Lock()
		rel.broken, r.breakable[rel.helmRelease] = true, true
		r.mu.Unlock()
		r.edit(rel, "break")
	default:
		rel.broken = false
		r.edit(rel, "edit")
	}
}

func (r *run) commit(repo *repository) {
	repo.edition = r.count("commit")
	repo.version = fmt.Sprintf("0.%d.0", r.made["commit"])
	files := chart(repo.edition).AtVersion(repo.version)
	_, err := repo.Commit(files)
	r.NoError(err)
	_, err = r.sources.Publish(r.ctx, "HelmRepository", namespace, repo.name, files)
	r.NoError(err)
}

func (r *run) create(rel *release) {
	rel.helmRelease = r.count("create")
	if rel.fluxV2 {
		r.createFlux(rel)
		return
	}
	_, err := r.cluster.HelmReleases(namespace).Create(r.ctx,
		&v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: rel.helmRelease}, Spec: rel.spec()}, metav1.CreateOptions{})
	r.NoError(err)
}

func (r *run) edit(rel *release, kind string) {
	rel.greeting = r.count(kind)
	if rel.fluxV2 {
		r.editFlux(rel)
		return
	}
	patch, err := json.Marshal(map[string]v1.HelmReleaseSpec{"spec": rel.spec()})
	r.NoError(err)
	_, err = r.cluster.HelmReleases(namespace).Patch(r.ctx, rel.helmRelease, types.MergePatchType, patch, metav1.PatchOptions{})
	r.NoError(err)
}

func (r *run) delete(rel *release) {
	r.count("delete")
	if rel.fluxV2 {
		r.NoError(r.cluster.FluxReleases(namespace).Delete(r.ctx, rel.helmRelease, metav1.DeleteOptions{}))
		return
	}
	r.NoError(r.cluster.HelmReleases(namespace).Delete(r.ctx, rel.helmRelease, metav1.DeleteOptions{}))
}

func (r *run) repairSpecs() {
	for _, rel := range r.releases {
		if rel.broken {
			rel.broken = false
			r.edit(rel, "edit")
		}
	}
}

func (r *run) deleteAll() {
	for _, rel := range r.releases {
		r.delete(rel)
	}
	r.releases = nil
}
