package fluxv2

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/opencontainers/go-digest"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

// This file converts status.history and status.inventory, and has the digests of the spec.

// Two of Helm's statuses.
const (
	statusUninstalled    = "uninstalled"
	statusPendingInstall = "pending-install"
)

// snapshotsIn returns a status's history, newest first.
func snapshotsIn(stored helmv2.Snapshots) (history []model.Snapshot) {
	for _, s := range stored {
		if s != nil {
			history = append(history, snapshotIn(s))
		}
	}
	slices.SortStableFunc(history, func(a, b model.Snapshot) int { return b.Version - a.Version })
	return history
}

func snapshotIn(s *helmv2.Snapshot) model.Snapshot {
	snapshot := model.Snapshot{
		ValuesDigest: s.ConfigDigest, OCIDigest: s.OCIDigest, Name: s.Name, Namespace: s.Namespace, Version: s.Version, Status: s.Status,
		Action: model.Action(s.Action), ChartName: s.ChartName, ChartVersion: s.ChartVersion, AppVersion: s.AppVersion,
		FirstDeployed: s.FirstDeployed.Time, LastDeployed: s.LastDeployed.Time, Deleted: s.Deleted.Time,
	}
	if s.APIVersion == helmv2.SnapshotAPIVersion2 {
		snapshot.Digest = s.Digest
	}
	if s.TestHooks != nil {
		snapshot.Tests = map[string]model.TestRun{}
	}
	for name, run := range s.GetTestHooks() {
		snapshot.Tests[name] = model.TestRun{}
		if run != nil {
			snapshot.Tests[name] = model.TestRun{Started: run.LastStarted.Time, Completed: run.LastCompleted.Time, Phase: run.Phase}
		}
	}
	return snapshot
}

// storedHistory is the reverse of snapshotsIn. A snapshot of an older format stays as it is in before.
func storedHistory(history []model.Snapshot, before helmv2.Snapshots) (stored helmv2.Snapshots) {
	for _, s := range history {
		old := slices.IndexFunc(before, func(each *helmv2.Snapshot) bool { return each != nil && each.Version == s.Version })
		if s.Digest == "" && old >= 0 {
			stored = append(stored, before[old])
		} else {
			stored = append(stored, storedSnapshot(s))
		}
	}
	return stored
}

func storedSnapshot(s model.Snapshot) *helmv2.Snapshot {
	stored := &helmv2.Snapshot{
		APIVersion: helmv2.SnapshotAPIVersion2, Digest: s.Digest, ConfigDigest: s.ValuesDigest, OCIDigest: s.OCIDigest,
		Name: s.Name, Namespace: s.Namespace, Version: s.Version, Status: s.Status, Action: helmv2.ReleaseAction(s.Action),
		ChartName: s.ChartName, ChartVersion: s.ChartVersion, AppVersion: s.AppVersion,
		FirstDeployed: storedTime(s.FirstDeployed), LastDeployed: storedTime(s.LastDeployed), Deleted: storedTime(s.Deleted),
	}
	if s.Action == model.Uninstall {
		// After any other uninstall there is no history.
		stored.Action = helmv2.ReleaseActionUninstallRemediation
	}
	if s.Tests == nil {
		return stored
	}
	runs := map[string]*helmv2.TestHookStatus{}
	for name, run := range s.Tests {
		runs[name] = &helmv2.TestHookStatus{LastStarted: storedTime(run.Started), LastCompleted: storedTime(run.Completed), Phase: run.Phase}
	}
	stored.TestHooks = &runs
	return stored
}

// storedTime has whole seconds, as a time that is read back does.
func storedTime(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }

func storedInventory(entries []model.InventoryEntry) *helmv2.ResourceInventory {
	inventory := &helmv2.ResourceInventory{Entries: []helmv2.ResourceRef{}}
	for _, each := range entries {
		if each.Group == rbacv1.GroupName {
			each.Name = strings.ReplaceAll(each.Name, ":", "__")
		}
		id := strings.Join([]string{each.Namespace, each.Name, each.Group, each.Kind}, "_")
		inventory.Entries = append(inventory.Entries, helmv2.ResourceRef{ID: id, Version: each.Version})
	}
	return inventory
}

// postRenderingDigests returns status.observedPostRenderersDigest and
// status.observedCommonMetadataDigest for a spec.
func postRenderingDigests(spec *helmv2.HelmReleaseSpec) (postRenderers, commonMetadata string) {
	digestOf := func(field any) string {
		digester := digest.SHA256.Digester()
		_ = json.NewEncoder(digester.Hash()).Encode(field) // Strings always encode.
		return digester.Digest().String()
	}
	if spec.PostRenderers != nil {
		postRenderers = digestOf(spec.PostRenderers)
	}
	if spec.CommonMetadata != nil {
		commonMetadata = digestOf(spec.CommonMetadata)
	}
	return postRenderers, commonMetadata
}

// postRenderingChanged reports whether a generation that has not been observed yet changes the
// post-renderers or the common metadata. helm-controller compares them at no other time.
func postRenderingChanged(hr *HelmRelease, status *helmv2.HelmReleaseStatus) bool {
	if status.ObservedGeneration == hr.Generation {
		return false
	}
	postRenderers, commonMetadata := postRenderingDigests(&hr.Spec)
	return postRenderers != status.ObservedPostRenderersDigest || commonMetadata != status.ObservedCommonMetadataDigest
}
