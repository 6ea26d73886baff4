//go:build linux

package chaos

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/server/election"
)

// verdict is the outcome of judge, and its state on the way there.
type verdict struct {
	violations []string
	// seen counts the writes to releases, the deletions and the written markers among them, and the changes of writer.
	seen struct{ writes, deletions, landings, elections, handOvers int }

	now      time.Time
	editions map[int]*edition
	leaders  map[string]process
	releases map[string]*history
}

// history is what is known of one release up to the present entry.
type history struct {
	asked []*spec
	// The operator may still act on asked[oldest:], which begins with the last spec that it has reported
	// as ready. beforeOldest is what oldest was until then, and atSnapshot what a restore makes of it.
	oldest, beforeOldest, atSnapshot int
	// applied is the edition that the release's marker was last written for.
	applied *edition
	// These hold HelmReleases. One that is ending is deleted, and still has its finalizer.
	ending, wasReady, wasBroken sets.Set[string]
	// approvedAt has the last approval of each greeting.
	approvedAt map[string]time.Time
	// writer is the shard that wrote last, and claimants are those that have written the release's Lease since.
	writer    string
	claimants sets.Set[string]
}

// judge goes through what happened, in order, and finds three kinds of violation: two writers of
// one release, the deletion of an object that was wanted, and a change that a gate should have held.
func judge(entries []entry) *verdict {
	v := &verdict{editions: map[int]*edition{}, leaders: map[string]process{}, releases: map[string]*history{}}
	for _, e := range entries {
		v.now = e.at
		switch {
		case e.write != nil:
			v.judgeWrite(e.write)
		case e.committed != nil:
			v.editions[e.committed.number] = e.committed
		case e.asked != nil:
			h := v.of(e.release)
			h.asked = append(h.asked, e.asked)
			if e.asked.broken {
				h.wasBroken.Insert(e.asked.helmRelease)
			}
		case e.approved != "":
			v.of(e.release).approvedAt[e.approved] = e.at
		default:
			v.noteOutage(e)
		}
	}
	return v
}

func (v *verdict) of(release string) *history {
	if v.releases[release] == nil {
		v.releases[release] = &history{
			ending: sets.New[string](), wasReady: sets.New[string](), wasBroken: sets.New[string](), claimants: sets.New[string](), approvedAt: map[string]time.Time{},
		}
	}
	return v.releases[release]
}

func (v *verdict) violation(format string, args ...any) {
	v.violations = append(v.violations, v.now.UTC().Format(time.StampMicro)+": "+fmt.Sprintf(format, args...))
}

func (v *verdict) noteOutage(e entry) {
	for _, h := range v.releases {
		if e.snapshot {
			// The last report of Ready may have been on its way to etcd still.
			h.atSnapshot = h.beforeOldest
		}
		if e.restored {
			h.oldest, h.beforeOldest, h.applied = h.atSnapshot, h.atSnapshot, nil
			h.wasReady.Clear()
		}
		if e.lostAudit {
			h.writer = ""
		}
	}
}

// ofRelease finds the release in the namespace of an object, in the name of one without a namespace, or in what a Lease claims.
var ofRelease = regexp.MustCompile(`^(?:release )?(r\d+)\b`)

func (v *verdict) judgeWrite(w *write) {
	by, isOperator := processOf(w.UserAgent)
	key, stored := w.key(), w.ResponseObject
	if key.resource == "helmreleases" {
		v.noteHelmRelease(w)
	}
	switch {
	case !isOperator || strings.HasSuffix(key.resource, "accessreviews"):
		return
	case stored.Metadata.Labels[election.Label] != "":
		if stored.Spec.HolderIdentity != "" && v.leaders[by.shard] != by {
			v.leaders[by.shard] = by
			v.seen.elections++
		}
		return
	case v.leaders[by.shard] != by:
		v.violation("two writers: %+v wrote %s, and %+v leads", by, key, v.leaders[by.shard])
	}
	if key.resource == "leases" {
		if claimed := ofRelease.FindStringSubmatch(stored.Metadata.Annotations["helm.fluxcd.io/claimed"]); claimed != nil && stored.Metadata.Labels[claims.KindLabel] == string(claims.Release) {
			v.of(claimed[1]).claimants.Insert(by.shard)
		}
		return
	}
	name := key.namespace
	if name == "" {
		name = key.name
	}
	if found := ofRelease.FindStringSubmatch(name); found != nil {
		v.judgeWriteToRelease(found[1], by, w)
	}
}

func (v *verdict) judgeWriteToRelease(release string, by process, w *write) {
	h, key := v.of(release), w.key()
	v.seen.writes++
	if h.writer != "" && h.writer != by.shard {
		v.seen.handOvers++
		if !h.claimants.Has(by.shard) {
			v.violation("two writers: shard %s wrote %s after shard %s, and had not claimed the release in between", by.shard, key, h.writer)
		}
	}
	h.writer = by.shard
	h.claimants.Clear()

	switch {
	case w.Verb == "delete":
		v.seen.deletions++
		if h.wants(release, key) {
			v.violation("%s was deleted, and every spec since %s wants it", key, h.asked[h.oldest].greeting)
		}
	case key == objectKey{"configmaps", release, release}:
		v.seen.landings++
		number, _ := strconv.Atoi(w.ResponseObject.Data["edition"])
		h.applied = v.editions[number]
		if greeting := w.ResponseObject.Data["greeting"]; h.holds(greeting, h.applied) {
			v.violation("%s got %s with edition %d, which a gate holds", key, greeting, number)
		}
	}
}

// wants reports whether no spec that the operator may be acting on gives a reason to delete an object.
func (h *history) wants(release string, key objectKey) bool {
	// A first install that was given failing values is uninstalled again.
	failedToInstall := func(s *spec) bool { return h.wasBroken.Has(s.helmRelease) && !h.wasReady.Has(s.helmRelease) }
	lacks := func(s *spec) bool { return !manifestOf(s.edition, release).Has(key) }
	current := h.asked[h.oldest:]
	// While a source is down, the operator may apply an older edition than any of those specs has.
	appliedLacks := h.applied != nil && !manifestOf(h.applied, release).Has(key)
	return h.ending.Len() == 0 && !appliedLacks && !slices.ContainsFunc(current, failedToInstall) && !slices.ContainsFunc(current, lacks)
}

// holds reports whether a gate has held the values with that greeting, or an edition along with them, up to now.
func (h *history) holds(greeting string, with *edition) bool {
	i := slices.IndexFunc(h.asked, func(s *spec) bool { return s.greeting == greeting })
	if i < 0 || with == nil {
		return true
	}
	approvedAt, isApproved := h.approvedAt[greeting]
	return h.asked[i].gate != noGate && (!isApproved || with.committedAt.After(approvedAt))
}

func (v *verdict) noteHelmRelease(w *write) {
	hr := w.ResponseObject
	if hr.Spec.ReleaseName == "" {
		// It was deleted before it had a finalizer.
		return
	}
	h, name := v.of(hr.Spec.ReleaseName), hr.Metadata.Name
	var status struct {
		ObservedGeneration int64
		Conditions         []metav1.Condition
	}
	_ = json.Unmarshal(hr.Status, &status) // A new HelmRelease has none.
	isReady := func(c metav1.Condition) bool { return c.Type == "Ready" && c.Status == metav1.ConditionTrue }
	switch {
	case hr.Metadata.DeletionTimestamp != nil && len(hr.Metadata.Finalizers) > 0:
		h.ending.Insert(name)
	case hr.Metadata.DeletionTimestamp != nil:
		h.ending.Delete(name)
	case status.ObservedGeneration == hr.Metadata.Generation && slices.ContainsFunc(status.Conditions, isReady):
		// This one has the claim, so any predecessor is done, even if the log has lost its last write.
		h.ending.Clear()
		h.wasReady.Insert(name)
		if i := slices.IndexFunc(h.asked, func(s *spec) bool { return s.greeting == hr.Spec.Values.Global.Greeting }); i > h.oldest {
			h.beforeOldest, h.oldest = h.oldest, i
		}
	}
}
