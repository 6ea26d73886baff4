package release

import (
	"context"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// longestSnapshotHistory bounds the snapshots, unless it takes more to reach the rollback target.
const longestSnapshotHistory = 5

// addSnapshots completes a state for a Def that KeepsSnapshots. It makes no request while
// the status is in step with the records.
func (r *run) addSnapshots(ctx context.Context, state *model.ReleaseState) (err error) {
	if !r.def.KeepsSnapshots {
		return nil
	}
	state.ValuesDigest, err = r.valuesDigest()
	latest := r.store.History.Latest()
	switch {
	case err != nil:
		return err
	case !r.store.History.IsInstalled() && r.uninstalledSnapshot != nil:
		state.History = []model.Snapshot{*r.uninstalledSnapshot}
		return nil
	case !r.want.made(latest) || !r.store.History.IsInstalled():
		// A snapshot of someone else's revision would pass it off as this HelmRelease's.
		return nil
	}
	history := []model.Snapshot{}
	for _, each := range snapshotted(r.store.History, r.want) {
		snapshot, err := r.snapshot(ctx, each)
		if err != nil {
			return err
		}
		if r.def.ReinstallsOtherChart && snapshot.ChartName != r.request.ChartName {
			// The HelmRelease found the release with that chart, and upgrades it in place. As the
			// newest, now or after a rollback, this snapshot would have the release uninstalled.
			break
		}
		history = append(history, snapshot)
	}
	if reported, _ := snapshotOf(r.def, latest.Version); len(history) > 0 && reported.Digest != history[0].Digest {
		state.Inventory, err = r.inventory(ctx)
	}
	if err == nil {
		state.History = history
	}
	return err
}

// snapshotted returns the revisions that the status lists, newest first: those of this
// HelmRelease, back to the one that a rollback would restore.
func snapshotted(h storage.History, want goal) (listed []storage.Revision) {
	target, hasTarget := lastGood(h, want)
	retriesInPlace := want.def.Remediation != nil && want.def.Remediation.Of(h.Latest().Attempted).RetryInterval > 0
	// What the status has left out for this very revision stays out, so that an idle pass reads no record.
	newest, _ := snapshotOf(want.def, h.Latest().Version)
	isSettled := newest.Status == string(h.Latest().Status)
	for _, each := range slices.Backward(h.Current()) {
		_, isReported := snapshotOf(want.def, each.Version)
		if isReported || (want.made(each) && !isSettled) {
			listed = append(listed, each)
		}
		if hasTarget && !retriesInPlace && each.Version == target.Version {
			return listed
		}
	}
	return listed[:min(len(listed), longestSnapshotHistory)]
}

// snapshot reads the record only if the status's snapshot of it may be out of date.
func (r *run) snapshot(ctx context.Context, of storage.Revision) (model.Snapshot, error) {
	reported, isReported := snapshotOf(r.def, of.Version)
	isTested := of.Test == storage.TestPassed || of.Test.HasFailed()
	sameTests := !isTested || (reported.Tests != nil && reported.HasPassedTests() == (of.Test == storage.TestPassed))
	if isReported && reported.Status == string(of.Status) && sameTests && !r.store.HasRewritten(of.Version) {
		return reported, nil
	}
	stored, err := r.store.Load(ctx, of.Version)
	if err != nil {
		return model.Snapshot{}, err
	}
	snapshot, err := stored.Release.Snapshot(r.ociDigestOf(stored.Release.Chart.Metadata.Version))
	if err != nil {
		return model.Snapshot{}, err
	}
	snapshot.Action = of.Action
	if of.Action == model.Adopt || of.Action == "" {
		snapshot.Action, snapshot.Tests = reported.Action, reported.Tests
	}
	if isTested {
		snapshot.Tests = stored.Release.TestRuns(r.def.Test)
	}
	if of.Digest == r.want.digest {
		// Under ReuseValues the record has more values than were asked for, and would never seem up to date.
		snapshot.ValuesDigest, err = r.valuesDigest()
	}
	if stored.Unreadable {
		// The names must be right all the same: wrong ones would have the release uninstalled.
		snapshot.Namespace, snapshot.ChartName, snapshot.ChartVersion = r.def.TargetNamespace, r.request.ChartName, r.request.ChartVersion
		snapshot.FirstDeployed, snapshot.LastDeployed = of.WrittenAt, of.WrittenAt
	}
	return snapshot, err
}

// ociDigestOf returns the digest of the artifact that a version of the chart came from, if that is known.
func (r *run) ociDigestOf(chartVersion string) string {
	if chartVersion == r.request.ChartVersion {
		return r.request.OCIDigest
	}
	for _, reported := range r.def.Reported.History {
		if reported.ChartVersion == chartVersion {
			return reported.OCIDigest
		}
	}
	return ""
}

// valuesDigest is the wanted values' digest in the form of a snapshot. It costs an encoding
// as YAML, so it is remembered.
func (r *run) valuesDigest() (string, error) {
	if known := r.manager.memoryOf(r.store.ID).values; known.digest == r.want.digest {
		return known.valuesDigest, nil
	}
	valuesDigest, err := storage.ValuesDigest(r.request.Values)
	if err == nil {
		r.manager.memorise(r.store.ID, func(m *memory) { m.values = knownValues{r.want.digest, valuesDigest} })
	}
	return valuesDigest, err
}

// knownValues is the valuesDigest of the request that has the digest.
type knownValues struct{ digest, valuesDigest string }

// inventory lists the objects of the latest manifest, and then the CRDs from crds/.
func (r *run) inventory(ctx context.Context) ([]model.InventoryEntry, error) {
	latest := r.store.History.Latest()
	objects, err := r.latestObjects(ctx)
	if err != nil {
		return nil, err
	}
	entries := []model.InventoryEntry{}
	for _, o := range objects {
		kind := o.GroupVersionKind()
		entries = append(entries, model.InventoryEntry{Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Namespace: o.GetNamespace(), Name: o.GetName()})
	}
	for name := range strings.FieldsFuncSeq(latest.ShippedCRDs, func(c rune) bool { return c == ',' }) {
		entries = append(entries, model.InventoryEntry{Group: manifest.CRD.Group, Version: "v1", Kind: manifest.CRD.Kind, Name: name})
	}
	return entries, nil
}

func (r *run) latestObjects(ctx context.Context) ([]*manifest.Object, error) {
	if a := r.lastAttempt; a != nil && a.release != nil && a.release.Version == r.store.History.Latest().Version {
		return a.objects, nil
	}
	stored, err := r.latestRecord(ctx)
	if err != nil {
		return nil, err
	}
	return r.newOperation(repairAction).read(ctx, stored.Release.Manifest, manifest.AlreadyApplied)
}
