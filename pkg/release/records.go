package release

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strconv"
	"time"

	"github.com/go-kit/log/level"
	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

const (
	recordType = "helm.sh/release.v1"
	recordKey  = "release"
)

// record is one of Helm's Secrets, read in full.
type record struct {
	meta    metav1.ObjectMeta
	release *helmrelease.Release
	// unreadable is set if release is only an outline made from the labels.
	unreadable bool
}

// copy returns the release for Helm, which changes its Info and Hooks.
func (r *record) copy() *helmrelease.Release {
	release, info := *r.release, *r.release.Info
	release.Info, release.Hooks = &info, nil
	for _, hook := range r.release.Hooks {
		release.Hooks = append(release.Hooks, new(*hook))
	}
	return &release
}

// outline is a release with nothing in it but what its labels tell.
func (t *target) outline(of revision) *helmrelease.Release {
	return &helmrelease.Release{
		Name: t.release.Name, Namespace: t.release.Namespace, Version: of.version,
		Info: &helmrelease.Info{Status: of.status}, Chart: &chart.Chart{Metadata: &chart.Metadata{}},
	}
}

// load reads a revision, once per call. One that cannot be decoded comes back
// as an outline, so that an upgrade can still move past it.
func (t *target) load(ctx context.Context, version int) (*record, error) {
	if loaded := t.records[version]; loaded != nil {
		return loaded, nil
	}
	name := recordName(t.release.Name, version)
	secret, err := t.clients.Core.CoreV1().Secrets(t.release.Namespace).Get(ctx, name, metav1.GetOptions{})
	if known, _ := t.history.find(version); err == nil && secret.ResourceVersion != known.resourceVersion {
		err = errRecordChanged
	}
	if err != nil {
		return nil, t.lostTrack(err, "reading", name)
	}
	loaded := &record{meta: secret.ObjectMeta}
	if loaded.release, err = decodeRecord(secret.Data[recordKey]); err != nil {
		_ = level.Warn(t.logger).Log("msg", "a record of the release cannot be decoded", "secret", name)
		loaded.release, loaded.unreadable = t.outline(readRevision(&secret.ObjectMeta)), true
	}
	// Decisions go by the label, so Helm must too.
	loaded.release.Info.Status = helmrelease.Status(secret.Labels["status"])
	t.rememberStored(ctx, version, loaded.release.Config)
	t.records[version] = loaded
	return loaded, nil
}

var errRecordChanged = errors.New("someone else changed it just now")

// lostTrack notes that the history may no longer be what the cluster holds.
func (t *target) lostTrack(err error, doing, name string) error {
	t.client.expect(t.release, unsure)
	t.unsure = true
	return requestError(err, "%s Helm's record %s", doing, name)
}

// wrote enters a write into the history.
func (t *target) wrote(h history) {
	t.history, t.changed = h, true
	if !t.unsure {
		t.client.expect(t.release, h.fingerprint())
	}
}

// secretFor encodes a revision. mark, if not nil, replaces its stamp.
func (t *target) secretFor(release *helmrelease.Release, meta metav1.ObjectMeta, mark *stamp) (*corev1.Secret, error) {
	encoded, err := encodeRecord(release)
	if err != nil {
		return nil, err
	}
	meta.Name = recordName(release.Name, release.Version)
	// Like Helm, write whatever the resourceVersion. The UID stays as a condition.
	meta.ResourceVersion, meta.ManagedFields = "", nil
	timeLabel := "modifiedAt"
	if meta.UID == "" {
		timeLabel = "createdAt"
	}
	meta.Labels = overlay(meta.Labels, map[string]string{
		"owner": "helm", "name": release.Name, "version": strconv.Itoa(release.Version),
		"status": string(release.Info.Status), timeLabel: strconv.FormatInt(time.Now().Unix(), 10),
	})
	if mark != nil {
		meta.Labels, meta.Annotations = overlay(meta.Labels, mark.labels(release.Version)), overlay(meta.Annotations, mark.annotations())
	}
	return &corev1.Secret{ObjectMeta: meta, Type: recordType, Data: map[string][]byte{recordKey: encoded}}, nil
}

// store creates a record, or replaces it if it has a UID.
func (t *target) store(ctx context.Context, secret *corev1.Secret, release *helmrelease.Release) (err error) {
	name, secrets := secret.Name, t.clients.Core.CoreV1().Secrets(t.release.Namespace)
	if secret.UID == "" {
		secret, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		secret, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if err != nil {
		return t.lostTrack(err, "writing", name)
	}
	stored := &record{meta: secret.ObjectMeta, release: release}
	stored.release = stored.copy()
	t.records[release.Version] = stored
	t.wrote(t.history.with(readRevision(&secret.ObjectMeta)))
	return nil
}

// rewrite stores a changed revision.
func (t *target) rewrite(ctx context.Context, release *helmrelease.Release, mark *stamp) error {
	stored, err := t.load(ctx, release.Version)
	if err != nil {
		return err
	}
	if stored.unreadable {
		// Leave the bytes for whoever can still make sense of them.
		labels := map[string]string{"status": string(release.Info.Status)}
		if mark != nil {
			maps.Copy(labels, mark.labels(release.Version))
		}
		return t.relabel(ctx, release.Version, labels, nil)
	}
	if t.isCopy(stored) {
		// It has to stay known as a copy, so that nothing is rolled back to it.
		release = new(*release)
		release.Namespace = stored.release.Namespace
	}
	secret, err := t.secretFor(release, stored.meta, mark)
	if err != nil {
		return err
	}
	return t.store(ctx, secret, release)
}

// setStatus changes Helm's status of a revision.
func (t *target) setStatus(ctx context.Context, version int, status helmrelease.Status, description string, mark *stamp) error {
	stored, err := t.load(ctx, version)
	if err != nil {
		return err
	}
	release := stored.copy()
	release.SetStatus(status, cmp.Or(description, release.Info.Description))
	return t.rewrite(ctx, release, mark)
}

// restamp changes the stamp of a revision and nothing else.
func (t *target) restamp(ctx context.Context, version int, mark stamp) error {
	return t.relabel(ctx, version, mark.labels(version), mark.annotations())
}

func (t *target) relabel(ctx context.Context, version int, labels, annotations map[string]string) error {
	known, _ := t.history.find(version)
	name := recordName(t.release.Name, version)
	patched, err := t.clients.Metadata.Resource(cluster.Secrets).Namespace(t.release.Namespace).
		Patch(ctx, name, types.MergePatchType, metadataPatch(known.uid, labels, annotations), metav1.PatchOptions{})
	if err != nil {
		return t.lostTrack(err, "labelling", name)
	}
	delete(t.records, version)
	t.wrote(t.history.with(readRevision(&patched.ObjectMeta)))
	return nil
}

// metadataPatch sets labels and annotations, or removes them where empty, on
// the object with that UID and no successor of it.
func metadataPatch(uid types.UID, labels, annotations map[string]string) []byte {
	entries := func(from map[string]string) map[string]*string {
		values := map[string]*string{}
		for key, value := range from {
			if values[key] = nil; value != "" {
				values[key] = &value
			}
		}
		return values
	}
	return encodeJSON(map[string]any{"metadata": map[string]any{
		"uid": uid, "labels": entries(labels), "annotations": entries(annotations),
	}})
}

func (t *target) deleteRecord(ctx context.Context, doomed revision) error {
	name := recordName(t.release.Name, doomed.version)
	err := t.clients.Core.CoreV1().Secrets(t.release.Namespace).Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(doomed.uid)))
	if err != nil && !apierrors.IsNotFound(err) {
		return t.lostTrack(err, "deleting", name)
	}
	delete(t.records, doomed.version)
	t.wrote(t.history.without(doomed.version))
	return nil
}
