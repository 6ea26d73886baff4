//go:build linux

package chaos

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// entry is one thing that happened. Beside at and release, it has the fields of one kind of thing.
type entry struct {
	at      time.Time
	release string

	// A user is about to ask for a spec, to commit an edition, or to approve the spec with a greeting.
	asked     *spec
	committed *edition
	approved  string
	// A fault is about to strike.
	fault string
	// etcd is about to be saved, or restored. With lostAudit an API server has died, and its last writes may be in no log.
	snapshot, restored, lostAudit bool
	// An API server has accepted a write.
	write *write
}

// spec is what a HelmRelease asks for at one time.
type spec struct {
	helmRelease, greeting string
	edition               *edition
	broken                bool
	gate                  gate
}

type objectKey struct{ resource, namespace, name string }

func (k objectKey) String() string { return k.resource + " " + k.namespace + "/" + k.name }

// manifestOf returns the objects of an edition that are no hooks.
func manifestOf(e *edition, release string) sets.Set[objectKey] {
	keys := sets.New[objectKey]()
	for _, o := range e.objectsIn(release) {
		if !o.IsHook {
			keys.Insert(objectKey{o.Resource.Resource, o.Namespace, o.Name})
		}
	}
	return keys
}

func (r *run) note(e entry) {
	e.at = time.Now()
	r.diary = append(r.diary, e)
}

func (r *run) noteSpec(rel *release) {
	r.note(entry{release: rel.name, asked: &spec{rel.helmRelease, rel.greeting, rel.repo.latest, rel.broken, rel.gate}})
	if rel.mayRemain == nil {
		rel.mayRemain = sets.New[objectKey]()
	}
	for _, o := range rel.repo.latest.objectsIn(rel.name) {
		if o.IsHook || o.IsKept || o.Resource.Resource == "persistentvolumeclaims" {
			rel.mayRemain.Insert(objectKey{o.Resource.Resource, o.Namespace, o.Name})
		}
	}
}

func describe(diary []entry) string {
	var text strings.Builder
	for _, e := range diary {
		fmt.Fprint(&text, e.at.UTC().Format(time.StampMicro), " ", e.release, " ", e.fault, e.approved)
		if e.asked != nil {
			fmt.Fprintf(&text, "%s %s edition %d broken %t gate %d", e.asked.helmRelease, e.asked.greeting, e.asked.edition.number, e.asked.broken, e.asked.gate)
		}
		if e.committed != nil {
			fmt.Fprintf(&text, "edition %d: %+v", e.committed.number, e.committed.objects)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// write is the part of an audit event that the checks read.
type write struct {
	Verb, RequestURI, UserAgent string
	RequestReceivedTimestamp    metav1.MicroTime
	ObjectRef                   struct{ Resource, Namespace, Name string }
	ResponseStatus              struct{ Code int }
	ResponseObject              written
}

// written is a HelmRelease, a Lease or a ConfigMap as the API server has stored it.
type written struct {
	Metadata metav1.ObjectMeta
	Data     map[string]string
	Spec     struct {
		ReleaseName, HolderIdentity string
		Values                      struct{ Global struct{ Greeting string } }
	}
	// Status is text in the answer to a deletion.
	Status json.RawMessage
}

func (w *write) key() objectKey {
	return objectKey{w.ObjectRef.Resource, w.ObjectRef.Namespace, w.ObjectRef.Name}
}

// readAuditLog returns the writes that took effect.
func (r *run) readAuditLog(file string) (writes []entry) {
	log, err := os.Open(file)
	r.NoError(err)
	defer log.Close()
	lines := bufio.NewScanner(log)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		w := &write{}
		// An API server that is killed can leave half a line.
		isWhole := json.Unmarshal(lines.Bytes(), w) == nil
		if code := w.ResponseStatus.Code; isWhole && code >= http.StatusOK && code < http.StatusMultipleChoices && !strings.Contains(w.RequestURI, "dryRun") {
			writes = append(writes, entry{at: w.RequestReceivedTimestamp.Time, write: w})
		}
	}
	r.NoError(lines.Err())
	return writes
}

func (r *run) checkAudit() {
	all := slices.Concat(r.diary, r.readAuditLog(r.local.auditLog()), r.readAuditLog(r.remote.auditLog()))
	slices.SortStableFunc(all, func(a, b entry) int { return a.at.Compare(b.at) })
	found := judge(all)
	r.t.Logf("the audit logs have %+v", found.seen)
	r.Empty(found.violations)
	r.True(found.seen.writes > 0 && found.seen.deletions > 0 && found.seen.landings > 0, "the checks have had nothing to judge")
}
