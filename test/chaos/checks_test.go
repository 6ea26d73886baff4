//go:build linux

package chaos

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/parity"
)

// checkConverged compares the clusters and the operators' disks with the model.
func (r *run) checkConverged() error {
	if err := r.checkHelmReleases(); err != nil {
		return err
	}
	for _, rel := range r.releases {
		if err := r.checkRelease(rel); err != nil {
			return fmt.Errorf("release %s of %s: %w", rel.name, rel.helmRelease, err)
		}
	}
	return errors.Join(r.checkObjects(r.local), r.checkObjects(r.remote), r.checkLeases(), r.checkHelmCharts(), r.checkDisks())
}

// wanted returns what name gives for each HelmRelease that should exist.
func (r *run) wanted(name func(*release) []string) sets.Set[string] {
	names := sets.New[string]()
	for _, rel := range r.releases {
		if !rel.isDeleted {
			names.Insert(name(rel)...)
		}
	}
	return names
}

func sameNames(what any, have, want sets.Set[string]) error {
	if !have.Equal(want) {
		return fmt.Errorf("%v: missing %v, left over %v", what, sets.List(want.Difference(have)), sets.List(have.Difference(want)))
	}
	return nil
}

func (r *run) checkNames(resource schema.GroupVersionResource, name func(*release) []string) error {
	list, err := r.local.Metadata.Resource(resource).Namespace(home).List(r.ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	have := sets.New[string]()
	for _, item := range list.Items {
		have.Insert(item.Name)
	}
	return sameNames(resource.GroupResource(), have, r.wanted(name))
}

// checkHelmReleases fails while a deleted one is still being torn down.
func (r *run) checkHelmReleases() (err error) {
	for _, resource := range []schema.GroupVersionResource{fluxV1Releases, fluxV2Releases} {
		err = errors.Join(err, r.checkNames(resource, func(rel *release) []string {
			if rel.resource() != resource {
				return nil
			}
			return []string{rel.helmRelease}
		}))
	}
	return err
}

func (r *run) checkHelmCharts() error {
	return r.checkNames(helmCharts, func(rel *release) []string {
		if !rel.fluxV2 {
			return nil
		}
		return []string{home + "-" + rel.helmRelease}
	})
}

func (r *run) checkStatus(rel *release) error {
	hr, err := r.read(rel)
	if err != nil {
		return err
	}
	reported := hr.Reported
	isTested := slices.ContainsFunc(reported.Conditions, func(c model.Condition) bool {
		return (c.Type == "Tested" || c.Type == "TestSuccess") && c.Status == metav1.ConditionTrue
	})
	if !hr.IsObserved() || !reported.Succeeded() || isTested != rel.hasTests() || (rel.fluxV2 && reported.Revision != rel.repo.latest.version()) {
		return fmt.Errorf("at generation %d, with the chart at %s, its status is %+v", hr.Generation, rel.repo.latest.version(), reported)
	}
	return nil
}

func (r *run) checkRelease(rel *release) error {
	records, err := rel.site.Metadata.Resource(cluster.Secrets).Namespace(rel.name).List(r.ctx, metav1.ListOptions{LabelSelector: "owner=helm"})
	if err != nil {
		return err
	}
	var statuses []string
	for _, record := range records.Items {
		statuses = append(statuses, record.Labels["status"])
	}
	if rel.isDeleted {
		return sameNames("its records", sets.New(statuses...), nil)
	}
	if err := r.checkStatus(rel); err != nil {
		return err
	}
	open := slices.DeleteFunc(slices.Clone(statuses), func(status string) bool { return status == "superseded" || status == "failed" })
	if len(statuses) > maxHistory || !slices.Equal(open, []string{"deployed"}) {
		return fmt.Errorf("its revisions are %v", statuses)
	}
	live, err := rel.site.Core.CoreV1().ConfigMaps(rel.name).Get(r.ctx, rel.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	number := fmt.Sprint(rel.repo.latest.number)
	if want := map[string]string{"greeting": rel.greeting, "edition": number, "only-in-" + number: "present"}; !maps.Equal(live.Data, want) {
		return fmt.Errorf("its ConfigMap holds %v, not %v", live.Data, want)
	}
	return nil
}

// checkObjects wants every object of each spec, and no other but those that may remain.
func (r *run) checkObjects(s *site) error {
	have, want := sets.New[string](), sets.New[string]()
	for _, resource := range parity.Resources() {
		list, err := s.Metadata.Resource(resource).List(r.ctx, metav1.ListOptions{LabelSelector: parity.Label})
		if err != nil {
			return err
		}
		for _, item := range list.Items {
			have.Insert(objectKey{resource.Resource, item.Namespace, item.Name}.String())
		}
	}
	for _, rel := range r.releases {
		if rel.site == s && !rel.isDeleted {
			for key := range manifestOf(rel.repo.latest, rel.name) {
				want.Insert(key.String())
			}
		}
		for key := range rel.mayRemain {
			if !want.Has(key.String()) {
				have.Delete(key.String())
			}
		}
	}
	return sameNames("the objects", have, want)
}

func (r *run) checkLeases() error {
	list, err := r.local.Core.CoordinationV1().Leases(home).List(r.ctx, metav1.ListOptions{LabelSelector: "helm.fluxcd.io/claim in (release,chart)"})
	if err != nil {
		return err
	}
	have := sets.New[string]()
	for _, lease := range list.Items {
		claim := lease.Labels["helm.fluxcd.io/claim"] + " " + path.Base(*lease.Spec.HolderIdentity)
		for have.Has(claim) {
			claim += " again"
		}
		have.Insert(claim)
	}
	return sameNames("the Leases", have, r.wanted(func(rel *release) []string { return []string{"chart " + rel.helmRelease, "release " + rel.helmRelease} }))
}

// checkDisks wants a clone for each release from git, and a mirror for each repository that a shard uses.
func (r *run) checkDisks() error {
	fromGit := func(name func(*release) string) int {
		return r.wanted(func(rel *release) []string {
			if rel.fluxV2 {
				return nil
			}
			return []string{name(rel)}
		}).Len()
	}
	wantClones, wantMirrors := fromGit(func(rel *release) string { return rel.name }), fromGit(func(rel *release) string { return rel.shard + rel.repo.name })
	var clones, mirrors int
	for _, operator := range r.replicas.all() {
		own, metricErr := operator.Metric("git_clones")
		folders, foldersErr := operator.MirrorFolders()
		if errors.Is(foldersErr, fs.ErrNotExist) {
			foldersErr = nil
		}
		temporary, tempErr := os.ReadDir(operator.TempDir())
		partial, globErr := filepath.Glob(filepath.Join(operator.Dir, "cache", "mirrors", "*", "objects", "pack", "tmp*"))
		if err := errors.Join(metricErr, foldersErr, tempErr, globErr); err != nil || len(temporary)+len(partial) > 0 {
			return errors.Join(err, fmt.Errorf("temporary files: %v %v", temporary, partial))
		}
		clones, mirrors = clones+int(own), mirrors+folders
	}
	if clones != wantClones || mirrors != wantMirrors {
		return fmt.Errorf("there are %d clones and %d mirrors, not %d and %d", clones, mirrors, wantClones, wantMirrors)
	}
	return nil
}
