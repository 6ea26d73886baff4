package storage

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// Revision is one of Helm's records, as far as its metadata tells.
type Revision struct {
	Version   int
	Status    Status
	WrittenAt time.Time
	UID       types.UID
	Labels

	resourceVersion string
}

func readRevision(record *metav1.ObjectMeta) Revision {
	return Revision{
		Version: parseCount(record.Labels["version"]), Status: Status(record.Labels["status"]), WrittenAt: cluster.WrittenAt(record),
		UID: record.UID, Labels: readLabels(record), resourceVersion: record.ResourceVersion,
	}
}

// Succeeded reports whether the revision was once applied in full.
func (r Revision) Succeeded() bool { return r.Status == Deployed || r.Status == Superseded }

// IsMadeBy reports whether the operator made or adopted the revision for that owner.
func (r Revision) IsMadeBy(owner Owner) bool { return r.Action != "" && r.Owner == owner }

// History is the revisions of a release, oldest first. Its methods never change it.
type History []Revision

func historyOf(records []*cluster.Metadata) (h History) {
	for _, record := range records {
		if _, ok := OfRecord(record); ok {
			h = append(h, readRevision(&record.ObjectMeta))
		}
	}
	slices.SortFunc(h, byVersion)
	return h
}

func byVersion(a, b Revision) int { return a.Version - b.Version }

// Latest is the zero Revision for an empty history.
func (h History) Latest() Revision {
	if len(h) == 0 {
		return Revision{}
	}
	return h[len(h)-1]
}

// InService is the revision that Helm upgrades from, and whose values it reuses: the
// newest deployed one, or else the latest.
func (h History) InService() Revision {
	for _, r := range slices.Backward(h) {
		if r.Status == Deployed {
			return r
		}
	}
	return h.Latest()
}

// IsInstalled reports whether the release exists. `helm uninstall --keep-history`
// leaves records of one that does not.
func (h History) IsInstalled() bool { return len(h) > 0 && h.Latest().Status != Uninstalled }

// Current returns the revisions since the release was last uninstalled.
func (h History) Current() History {
	for i, r := range slices.Backward(h) {
		if r.Status == Uninstalled {
			return h[i+1:]
		}
	}
	return h
}

// Find returns the revision with that number.
func (h History) Find(version int) (Revision, bool) {
	i := slices.IndexFunc(h, func(r Revision) bool { return r.Version == version })
	if i < 0 {
		return Revision{}, false
	}
	return h[i], true
}

// Without returns the other revisions.
func (h History) Without(version int) History {
	return slices.DeleteFunc(slices.Clone(h), func(r Revision) bool { return r.Version == version })
}

// With returns the history with a revision added or replaced.
func (h History) With(changed Revision) History {
	h = append(h.Without(changed.Version), changed)
	slices.SortFunc(h, byVersion)
	return h
}

// fingerprint changes with every write to any of the records.
func (h History) fingerprint() string {
	var text strings.Builder
	text.WriteString("=")
	for _, r := range h {
		text.WriteString(r.resourceVersion + ",")
	}
	return text.String()
}
