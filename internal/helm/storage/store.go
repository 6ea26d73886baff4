package storage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

const (
	recordType = "helm.sh/release.v1"
	recordKey  = "release"
)

// Record is one of Helm's Secrets, read in full. Its Release must not be changed.
type Record struct {
	Meta    metav1.ObjectMeta
	Release *Release
	// Unreadable is set if the content could not be decoded. Release then holds only what the labels tell.
	Unreadable bool
}

// CustomLabels returns the labels that the next revision inherits: all but Helm's own.
func (r *Record) CustomLabels() map[string]string {
	labels := maps.Clone(r.Meta.Labels)
	for _, label := range driver.GetSystemLabels() {
		delete(labels, label)
	}
	return labels
}

// Store reads and writes the records of one release. It is for one goroutine and one sync, and
// its History follows every write that is made through it.
type Store struct {
	Index *Index
	// Clients are those of the release's account.
	Clients *cluster.Clients
	ID      model.ReleaseID
	History History
	Clock   clock.PassiveClock
	// Loaded runs for each record that is read, before anyone else sees its content.
	Loaded func(context.Context, *Record)

	records map[int]*Record
	changed bool
	// rewritten has the revisions whose content was written through the Store.
	rewritten []int
	// lostTrack is set once a request about a record has failed.
	lostTrack bool
}

// HasChanged reports whether anything was written through the Store.
func (s *Store) HasChanged() bool { return s.changed }

// HasRewritten reports whether the content of a revision was, and not only its Labels.
func (s *Store) HasRewritten(version int) bool { return slices.Contains(s.rewritten, version) }

// HasLostTrack reports whether the History may no longer be what the cluster holds.
func (s *Store) HasLostTrack() bool { return s.lostTrack }

func (s *Store) secrets() typedcorev1.SecretInterface {
	return s.Clients.Core.CoreV1().Secrets(s.ID.Namespace)
}

var errRecordChanged = errors.New("someone else changed it just now")

// Load reads a revision, and only once. One that cannot be decoded comes back Unreadable,
// and not as an error, so that an upgrade can still move past it.
func (s *Store) Load(ctx context.Context, version int) (*Record, error) {
	return s.load(ctx, version, true)
}

// LoadAsItIs is Load for a release that someone else may be working on. It does not
// mind a record that has changed since the History was read.
func (s *Store) LoadAsItIs(ctx context.Context, version int) (*Record, error) {
	return s.load(ctx, version, false)
}

func (s *Store) load(ctx context.Context, version int, mustBeUnchanged bool) (*Record, error) {
	if loaded := s.records[version]; loaded != nil {
		return loaded, nil
	}
	known, _ := s.History.Find(version)
	name := recordName(s.ID.Name, version)
	secret, err := s.secrets().Get(ctx, name, metav1.GetOptions{})
	if err == nil && mustBeUnchanged && secret.ResourceVersion != known.resourceVersion {
		err = errRecordChanged
	}
	if err != nil {
		return nil, s.fail(err, "reading", name)
	}
	release, err := decodeRecord(secret.Data[recordKey])
	if err != nil {
		release = &Release{Chart: &Chart{Metadata: &chart.Metadata{}}}
	}
	// Decisions go by the labels, so the content has to agree with them.
	release.Name, release.Version, release.Info.Status = s.ID.Name, version, known.Status
	loaded := &Record{Meta: secret.ObjectMeta, Release: release, Unreadable: err != nil}
	s.Loaded(ctx, loaded)
	s.remember(loaded)
	return loaded, nil
}

// Draft is a new record that has been encoded, and so is known to fit a Secret.
type Draft struct {
	secret  *corev1.Secret
	release *Release
}

// Name is that of the Secret.
func (d Draft) Name() string { return d.secret.Name }

// Draft encodes a new revision. custom holds the labels that it inherits.
func (s *Store) Draft(release *Release, custom map[string]string, labels Labels) (Draft, error) {
	secret, err := s.encode(release, metav1.ObjectMeta{Labels: custom}, &labels)
	return Draft{secret, release}, err
}

// Create stores a new revision. It fails if someone else has stored one of that number.
func (s *Store) Create(ctx context.Context, draft Draft) error {
	created, err := s.secrets().Create(ctx, draft.secret, metav1.CreateOptions{})
	if err != nil {
		return s.fail(err, "writing", draft.Name())
	}
	s.stored(created, draft.release)
	return nil
}

// TryCreate returns the API server's refusal of a new revision, and stores nothing.
func (s *Store) TryCreate(ctx context.Context, draft Draft) error {
	_, err := s.secrets().Create(ctx, draft.secret, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

// Update stores a changed revision. labels, if not nil, replace its Labels.
func (s *Store) Update(ctx context.Context, release *Release, labels *Labels) error {
	stored, err := s.Load(ctx, release.Version)
	if err != nil {
		return err
	}
	if stored.Unreadable {
		// Leave the bytes for whoever can still make sense of them.
		changed := map[string]string{"status": string(release.Info.Status)}
		if labels != nil {
			maps.Copy(changed, labels.asLabels(release.Version))
		}
		return s.patchMetadata(ctx, release.Version, changed, nil)
	}
	secret, err := s.encode(release, stored.Meta, labels)
	if err != nil {
		return err
	}
	updated, err := s.secrets().Update(ctx, secret, metav1.UpdateOptions{})
	if err != nil {
		return s.fail(err, "writing", secret.Name)
	}
	s.stored(updated, release)
	return nil
}

// SetStatus is an Update of the status, and of the description unless that is empty.
func (s *Store) SetStatus(ctx context.Context, version int, status Status, description string, labels *Labels) error {
	stored, err := s.Load(ctx, version)
	if err != nil {
		return err
	}
	release := stored.Release.Copy()
	release.Info.Status, release.Info.Description = status, cmp.Or(description, release.Info.Description)
	return s.Update(ctx, release, labels)
}

// SetLabels changes the Labels of a revision and nothing else.
func (s *Store) SetLabels(ctx context.Context, version int, labels Labels) error {
	return s.patchMetadata(ctx, version, labels.asLabels(version), labels.asAnnotations())
}

// Delete deletes the record of a revision.
func (s *Store) Delete(ctx context.Context, revision Revision) error {
	name := recordName(s.ID.Name, revision.Version)
	err := s.secrets().Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(revision.UID)))
	if err != nil && !apierrors.IsNotFound(err) {
		return s.fail(err, "deleting", name)
	}
	delete(s.records, revision.Version)
	s.wrote(s.History.Without(revision.Version))
	return nil
}

// encode makes the Secret of a revision, with the labels that Helm's own driver sets.
func (s *Store) encode(release *Release, meta metav1.ObjectMeta, labels *Labels) (*corev1.Secret, error) {
	encoded, err := encodeRecord(release)
	if err != nil {
		return nil, err
	}
	meta.Name = recordName(release.Name, release.Version)
	// Like Helm, write whatever the resourceVersion is. The UID stays as a condition.
	meta.ResourceVersion, meta.ManagedFields = "", nil
	timeLabel := "modifiedAt"
	if meta.UID == "" {
		timeLabel = "createdAt"
	}
	meta.Labels = manifest.Overlay(meta.Labels, map[string]string{
		"owner": "helm", "name": release.Name, "version": strconv.Itoa(release.Version),
		"status": string(release.Info.Status), timeLabel: strconv.FormatInt(s.Clock.Now().Unix(), 10),
	})
	if labels != nil {
		meta.Labels = manifest.Overlay(meta.Labels, labels.asLabels(release.Version))
		meta.Annotations = manifest.Overlay(meta.Annotations, labels.asAnnotations())
	}
	return &corev1.Secret{ObjectMeta: meta, Type: recordType, Data: map[string][]byte{recordKey: encoded}}, nil
}

func (s *Store) patchMetadata(ctx context.Context, version int, labels, annotations map[string]string) error {
	known, _ := s.History.Find(version)
	name := recordName(s.ID.Name, version)
	patched, err := s.Clients.Metadata.Resource(cluster.Secrets).Namespace(s.ID.Namespace).
		Patch(ctx, name, types.MergePatchType, manifest.MetadataPatch(known.UID, labels, annotations), metav1.PatchOptions{})
	if err != nil {
		return s.fail(err, "labelling", name)
	}
	delete(s.records, version)
	s.wrote(s.History.With(readRevision(&patched.ObjectMeta)))
	return nil
}

// stored follows the write of a whole record.
func (s *Store) stored(secret *corev1.Secret, release *Release) {
	s.rewritten = append(s.rewritten, release.Version)
	s.remember(&Record{Meta: secret.ObjectMeta, Release: release.Copy()})
	s.wrote(s.History.With(readRevision(&secret.ObjectMeta)))
}

func (s *Store) remember(record *Record) {
	if s.records == nil {
		s.records = map[int]*Record{}
	}
	s.records[record.Release.Version] = record
}

// wrote takes the History as a write has left it.
func (s *Store) wrote(h History) {
	s.History, s.changed = h, true
	if !s.lostTrack {
		s.Index.expect(s.ID, h.fingerprint())
	}
}

// fail explains a failed request. A write that timed out may still have been made, so the
// next sync has to read the history afresh.
func (s *Store) fail(err error, doing, name string) error {
	s.Index.Distrust(s.ID)
	s.lostTrack = true
	return cluster.RequestError(err, "%s Helm's record %s", doing, name)
}
