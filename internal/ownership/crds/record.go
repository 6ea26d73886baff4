package crds

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

const (
	// Annotation holds the Record, as JSON.
	Annotation = "helm.fluxcd.io/resource-bindings"
	// OwnerAnnotation names, on a CRD, the release that owns it: "namespace/name".
	OwnerAnnotation = manifest.CRDOwnerAnnotation
	// Lifetime is how long a reservation waits for its CRD.
	Lifetime = 30 * time.Second

	// maxSize leaves room for others in the 256 KiB that all annotations share.
	maxSize = 250 << 10
)

// Outsider is the owner of a CRD that no release made.
const Outsider = ""

// Entry binds one group resource.
type Entry struct {
	// Owner is a Helm release, as "namespace/name", or Outsider.
	Owner string `json:"owner,omitempty"`
	// Expires is when the entry stops counting, unless its CRD exists.
	Expires time.Time `json:"expires,omitzero"`
}

func (e Entry) reservedAt(now time.Time) bool { return now.Before(e.Expires) }

// Record maps each "plural.group", which is the name of its CRD, to its entry.
type Record map[string]Entry

// OwnerOf reads a CRD's own word on its owner, which outranks any Record.
// Helm's annotations come first, since they are what a hand-over changes.
func OwnerOf(crd metav1.Object) string {
	annotations := crd.GetAnnotations()
	if name := annotations[manifest.ReleaseNameAnnotation]; name != "" {
		return annotations[manifest.ReleaseNamespaceAnnotation] + "/" + name
	}
	return annotations[OwnerAnnotation]
}

// decode takes a corrupt record for an empty one. The CRDs can restore it.
func decode(text string) (record Record, intact bool) {
	if json.Unmarshal([]byte(text), &record) != nil || record == nil {
		return Record{}, false
	}
	return record, true
}

// encode leaves out the expiries that have passed, which say nothing any more.
func (r Record) encode(now time.Time) string {
	compact := make(Record, len(r))
	for name, entry := range r {
		if !entry.reservedAt(now) {
			entry.Expires = time.Time{}
		}
		compact[name] = entry
	}
	encoded, _ := json.Marshal(compact) // Strings and times always encode.
	return string(encoded)
}

// Refusal says that someone else has reserved a group resource.
type Refusal struct {
	Name string
	Entry
}

func (r *Refusal) Error() string {
	by := "release " + r.Owner
	if r.Owner == Outsider {
		by = "someone who is creating it by other means"
	}
	return fmt.Sprintf("the CRD %s is reserved by %s", r.Name, by)
}

// reserve gives the owner all of the names, or none. The caller has found, by an
// uncached read, that none has a CRD with a live owner.
func (r Record) reserve(owner string, names []string, now time.Time) (Record, *Refusal) {
	for _, name := range names {
		if entry := r[name]; entry.Owner != owner && entry.reservedAt(now) {
			return r, &Refusal{name, entry}
		}
	}
	reserved := maps.Clone(r)
	// Rounded up, so that whole seconds never cut a reservation short.
	expires := now.Add(Lifetime + time.Second - 1).Truncate(time.Second).UTC()
	for _, name := range names {
		reserved[name] = Entry{Owner: owner, Expires: expires}
	}
	return reserved, nil
}

// reconcile returns the record that the CRDs call for. owners has an entry for
// each CRD whose owner is certain; the rest are reservations, or else undecided.
func (r Record) reconcile(owners map[string]string, undecided func(name string, entry Entry) (keep bool), now time.Time) Record {
	repaired := Record{}
	for name, entry := range r {
		if _, certain := owners[name]; certain || entry.reservedAt(now) || undecided(name, entry) {
			repaired[name] = entry
		}
	}
	for name, owner := range owners {
		if repaired[name].Owner != owner {
			repaired[name] = Entry{Owner: owner}
		}
	}
	return repaired
}
