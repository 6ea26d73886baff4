package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// checkDeletion runs before the operator's request to delete takes effect. A
// release's ConfigMap may go only with its HelmRelease, or with a first install
// that was meant to fail and did.
func (r *run) checkDeletion(target string) {
	if !strings.Contains(target, "/configmaps/") {
		return
	}
	name := path.Base(target)
	// With the API server down these reads fail, but then so does the deletion.
	live, err := r.cluster.Core.CoreV1().ConfigMaps(namespace).Get(r.ctx, name, metav1.GetOptions{})
	if err != nil {
		return
	}
	owner := path.Base(live.Annotations[v1.AntecedentAnnotation])
	hr, hrErr := r.cluster.FindHelmRelease(r.ctx, types.NamespacedName{Namespace: namespace, Name: owner})
	statuses, err := r.statusesOf(name)
	if hrErr != nil || err != nil || (hr != nil && hr.DeletionTimestamp != nil) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.breakable[owner] || len(statuses) != 1 || hr == nil || hr.Status.Revision != "" {
		r.violations = append(r.violations, fmt.Sprintf("release %s of %s was uninstalled with the revisions %v", name, owner, statuses))
	}
}

func (r *run) statusesOf(release string) (statuses []string, err error) {
	list, err := r.cluster.Metadata.Resource(cluster.Secrets).Namespace(namespace).List(r.ctx, metav1.ListOptions{LabelSelector: "name=" + release})
	if err != nil {
		return nil, err
	}
	for _, record := range list.Items {
		statuses = append(statuses, record.Labels["status"])
	}
	return statuses, nil
}

// checkConverged compares the cluster and the operator's disk with the model.
func (r *run) checkConverged() error {
	want := map[string][]string{}
	repos := sets.New[*repository]()
	for _, rel := range r.releases {
		if err := r.checkRelease(rel); err != nil {
			return fmt.Errorf("release %s of %s: %w", rel.name, rel.helmRelease, err)
		}
		repos.Insert(rel.repo)
		for resource, names := range map[string][]string{
			"helmreleases": {rel.helmRelease}, "deployments": {rel.name}, "configmaps": {rel.name}, "secrets": {rel.name},
			"serviceaccounts": {rel.name + "-" + rel.repo.edition}, "leases": {"chart " + rel.helmRelease, "release " + rel.helmRelease},
		} {
			want[resource] = append(want[resource], names...)
		}
	}
	var failures []error
	for _, resource := range []schema.GroupVersionResource{
		v1.SchemeGroupVersion.WithResource("helmreleases"), {Group: "apps", Version: "v1", Resource: "deployments"},
		cluster.ConfigMaps, cluster.Secrets, corev1.SchemeGroupVersion.WithResource("serviceaccounts"),
	} {
		failures = append(failures, r.checkExactly(resource, want[resource.Resource]))
	}
	return errors.Join(append(failures, r.checkLeases(want["leases"]), r.checkDisk(repos.Len()))...)
}

func (r *run) checkRelease(rel *release) error {
	hr, err := r.cluster.HelmReleases(namespace).Get(r.ctx, rel.helmRelease, metav1.GetOptions{})
	if err != nil {
		return err
	}
	ready, tested := hr.Status.Condition(v1.ConditionReady), hr.Status.Condition(v1.ConditionTested)
	if ready == nil || ready.Status != metav1.ConditionTrue || hr.Status.ObservedGeneration != hr.Generation ||
		hr.Spec.Test.Enable != (tested != nil && tested.Status == metav1.ConditionTrue) {
		return fmt.Errorf("at generation %d its status is %+v", hr.Generation, hr.Status)
	}
	live, err := r.cluster.Core.CoreV1().ConfigMaps(namespace).Get(r.ctx, rel.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if want := map[string]string{"greeting": rel.greeting, rel.repo.edition: "present"}; !maps.Equal(live.Data, want) {
		return fmt.Errorf("its ConfigMap holds %v, not %v", live.Data, want)
	}
	statuses, err := r.statusesOf(rel.name)
	open := slices.DeleteFunc(slices.Clone(statuses), func(status string) bool { return status == "superseded" || status == "failed" })
	if len(statuses) > maxHistory || !slices.Equal(open, []string{"deployed"}) {
		return errors.Join(err, fmt.Errorf("its revisions are %v", statuses))
	}
	return nil
}

func (r *run) checkExactly(resource schema.GroupVersionResource, want []string) error {
	list, err := r.cluster.Metadata.Resource(resource).Namespace(namespace).List(r.ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	have := sets.New[string]()
	for _, item := range list.Items {
		have.Insert(cmp.Or(item.Labels["name"], item.Name))
	}
	if odd := have.SymmetricDifference(sets.New(want...)); odd.Len() > 0 {
		return fmt.Errorf("%s missing or left over: %v", resource.Resource, sets.List(odd))
	}
	return nil
}

func (r *run) checkLeases(want []string) error {
	list, err := r.cluster.Core.CoordinationV1().Leases(namespace).List(r.ctx, metav1.ListOptions{LabelSelector: "helm.fluxcd.io/claim"})
	if err != nil {
		return err
	}
	var have []string
	for _, lease := range list.Items {
		have = append(have, lease.Labels["helm.fluxcd.io/claim"]+" "+path.Base(*lease.Spec.HolderIdentity))
	}
	slices.Sort(have)
	slices.Sort(want)
	if !slices.Equal(have, want) {
		return fmt.Errorf("the Leases are %v, not %v", have, want)
	}
	return nil
}

func (r *run) checkDisk(mirrors int) error {
	clones, metricErr := r.operator.Metric("git_clones")
	folders, foldersErr := r.operator.MirrorFolders()
	temporary, tempErr := os.ReadDir(r.operator.TempDir())
	partial, globErr := filepath.Glob(filepath.Join(r.operator.Dir, "cache", "mirrors", "*", "objects", "pack", "tmp*"))
	if int(clones) != len(r.releases) || folders != mirrors || len(temporary)+len(partial) > 0 {
		return fmt.Errorf("%v clones, %d mirrors (want %d), temporary files %v %v", clones, folders, mirrors, temporary, partial)
	}
	return errors.Join(metricErr, foldersErr, tempErr, globErr)
}
