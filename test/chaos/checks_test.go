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
	holder, holderErr := r.ownerOf(live)
	statuses, err := r.statusesOf(name)
	if holderErr != nil || err != nil || holder.deleting {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	isFirstInstall := len(statuses) == 1
	if live.Labels[fluxReleases.Group+"/name"] != "" {
		// Flux 2's remediation also undoes an install whose earlier attempts were interrupted.
		isFirstInstall = !slices.Contains(statuses, "deployed") && !slices.Contains(statuses, "superseded")
	}
	if !r.breakable[holder.name] || !isFirstInstall || !holder.neverReleased {
		r.violations = append(r.violations, fmt.Sprintf("release %s of %s was uninstalled with the revisions %v", name, holder.name, statuses))
	}
}

// owner is the HelmRelease that an object names. Neither field is set if that is gone.
type owner struct {
	name                    string
	deleting, neverReleased bool
}

func (r *run) ownerOf(live *corev1.ConfigMap) (owner, error) {
	if name := live.Labels[fluxReleases.Group+"/name"]; name != "" {
		return r.fluxOwner(name)
	}
	name := path.Base(live.Annotations[v1.AntecedentAnnotation])
	hr, err := r.cluster.FindHelmRelease(r.ctx, types.NamespacedName{Namespace: namespace, Name: name})
	if hr == nil {
		return owner{name: name}, err
	}
	return owner{name: name, deleting: hr.DeletionTimestamp != nil, neverReleased: hr.Status.Revision == ""}, nil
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
	var (
		fluxV1Releases  = v1.SchemeGroupVersion.WithResource("helmreleases")
		deployments     = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
		serviceAccounts = corev1.SchemeGroupVersion.WithResource("serviceaccounts")
		leases          []string
	)
	want := map[schema.GroupVersionResource][]string{}
	add := func(resource schema.GroupVersionResource, name string) { want[resource] = append(want[resource], name) }
	mirrored := sets.New[*repository]()
	for _, rel := range r.releases {
		if err := r.checkRelease(rel); err != nil {
			return fmt.Errorf("release %s of %s: %w", rel.name, rel.helmRelease, err)
		}
		if rel.fluxV2 {
			add(fluxReleases, rel.helmRelease)
			add(helmCharts, namespace+"-"+rel.helmRelease)
		} else {
			add(fluxV1Releases, rel.helmRelease)
			mirrored.Insert(rel.repo)
		}
		add(deployments, rel.name)
		add(cluster.ConfigMaps, rel.name)
		add(cluster.Secrets, rel.name)
		add(serviceAccounts, rel.name+"-"+rel.repo.edition)
		leases = append(leases, "chart "+rel.helmRelease, "release "+rel.helmRelease)
	}
	var failures []error
	for _, resource := range []schema.GroupVersionResource{
		fluxV1Releases, fluxReleases, helmCharts, deployments, cluster.ConfigMaps, cluster.Secrets, serviceAccounts,
	} {
		failures = append(failures, r.checkExactly(resource, want[resource]))
	}
	return errors.Join(append(failures, r.checkLeases(leases), r.checkDisk(len(want[fluxV1Releases]), mirrored.Len()))...)
}

func (r *run) checkStatus(rel *release) error {
	if rel.fluxV2 {
		return r.checkFluxStatus(rel)
	}
	hr, err := r.cluster.HelmReleases(namespace).Get(r.ctx, rel.helmRelease, metav1.GetOptions{})
	if err != nil {
		return err
	}
	ready, tested := hr.Status.Condition(v1.ConditionReady), hr.Status.Condition(v1.ConditionTested)
	if ready == nil || ready.Status != metav1.ConditionTrue || hr.Status.ObservedGeneration != hr.Generation ||
		hr.Spec.Test.Enable != (tested != nil && tested.Status == metav1.ConditionTrue) {
		return fmt.Errorf("at generation %d its status is %+v", hr.Generation, hr.Status)
	}
	return nil
}

func (r *run) checkRelease(rel *release) error {
	if err := r.checkStatus(rel); err != nil {
		return err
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
		return fmt.Errorf("%s missing or left over: %v", resource.GroupResource(), sets.List(odd))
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

func (r *run) checkDisk(fromGit, mirrors int) error {
	clones, metricErr := r.operator.Metric("git_clones")
	folders, foldersErr := r.operator.MirrorFolders()
	temporary, tempErr := os.ReadDir(r.operator.TempDir())
	partial, globErr := filepath.Glob(filepath.Join(r.operator.Dir, "cache", "mirrors", "*", "objects", "pack", "tmp*"))
	if int(clones) != fromGit || folders != mirrors || len(temporary)+len(partial) > 0 {
		return fmt.Errorf("%v clones, %d mirrors (want %d), temporary files %v %v", clones, folders, mirrors, temporary, partial)
	}
	return errors.Join(metricErr, foldersErr, tempErr, globErr)
}
