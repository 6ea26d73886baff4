//go:build linux

package chaos

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/server/election"
)

func TestEachKindOfViolationIsFound(t *testing.T) {
	a, nextA, b := process{"a", 1}, process{"a", 2}, process{"b", 3}
	writes := func(by process, verb string, key objectKey, change func(*written)) entry {
		w := &write{Verb: verb, UserAgent: by.userAgent()}
		w.ObjectRef.Resource, w.ObjectRef.Namespace, w.ObjectRef.Name = key.resource, key.namespace, key.name
		change(&w.ResponseObject)
		return entry{write: w}
	}
	lease := func(by process, label, value string) entry {
		return writes(by, "update", objectKey{"leases", home, "any"}, func(w *written) {
			w.Spec.HolderIdentity, w.Metadata.Labels = "someone", map[string]string{label: value}
			w.Metadata.Annotations = map[string]string{"helm.fluxcd.io/claimed": "release r0/r0"}
		})
	}
	wins := func(by process) entry { return lease(by, election.Label, "true") }
	lands := func(by process, greeting string, edition int) entry {
		return writes(by, "patch", objectKey{"configmaps", "r0", "r0"}, func(w *written) {
			w.Data = map[string]string{"greeting": greeting, "edition": fmt.Sprint(edition)}
		})
	}
	deletes := func(name string) entry {
		return writes(a, "delete", objectKey{"serviceaccounts", "r0", name}, func(*written) {})
	}
	helmRelease := func(change func(*written)) entry {
		return writes(a, "patch", objectKey{"helmreleases", home, "hr"}, func(w *written) {
			w.Metadata.Name, w.Spec.ReleaseName = "hr", "r0"
			change(w)
		})
	}
	ready := func(greeting string) entry {
		return helmRelease(func(w *written) {
			w.Spec.Values.Global.Greeting, w.Status = greeting, []byte(`{"conditions": [{"type": "Ready", "status": "True"}]}`)
		})
	}
	deleted := func(finalizers ...string) entry {
		return helmRelease(func(w *written) { w.Metadata.DeletionTimestamp, w.Metadata.Finalizers = &metav1.Time{}, finalizers })
	}
	first, second := &edition{number: 1}, &edition{number: 2, committedAt: time.Unix(1, 0)}
	asks := func(greeting string, e *edition, held gate) entry {
		return entry{release: "r0", asked: &spec{helmRelease: "hr", greeting: greeting, edition: e, gate: held}}
	}
	approves := entry{release: "r0", approved: "new"}
	start := []entry{{committed: first}, {committed: second}, wins(a), wins(b), asks("old", first, noGate), lands(a, "old", 1), ready("old")}

	for name, row := range map[string]struct {
		then []entry
		want string
	}{
		"a new leader":                   {[]entry{wins(nextA), lands(nextA, "old", 1)}, ""},
		"a former leader":                {[]entry{wins(nextA), lands(a, "old", 1)}, "two writers"},
		"a shard that has claimed":       {[]entry{lease(b, claims.KindLabel, "release"), lands(b, "old", 1)}, ""},
		"a shard that has not":           {[]entry{lease(b, claims.KindLabel, "chart"), lands(b, "old", 1)}, "two writers"},
		"a shard that goes on":           {[]entry{lease(b, claims.KindLabel, "release"), lands(b, "old", 1), lands(a, "old", 1)}, "two writers"},
		"a wanted object":                {[]entry{deletes("r0-1")}, "was deleted"},
		"a prune":                        {[]entry{asks("new", second, noGate), deletes("r0-1")}, ""},
		"a prune of the new object":      {[]entry{asks("new", second, noGate), lands(a, "new", 2), ready("new"), deletes("r0-2")}, "was deleted"},
		"an uninstall":                   {[]entry{deleted("ours"), deletes("r0-1")}, ""},
		"an uninstall that comes late":   {[]entry{deleted("ours"), deleted(), deletes("r0-1")}, "was deleted"},
		"a failed upgrade's clean-up":    {[]entry{{release: "r0", asked: &spec{"hr", "new", first, true, noGate}}, deletes("r0-1")}, "was deleted"},
		"a failed install's clean-up":    {[]entry{{release: "r0", asked: &spec{"next", "new", first, true, noGate}}, deletes("r0-1")}, ""},
		"an approved change":             {[]entry{asks("new", first, approval), approves, lands(a, "new", 1)}, ""},
		"a change before its approval":   {[]entry{asks("new", first, approval), lands(a, "new", 1), approves}, "a gate holds"},
		"a commit after the approval":    {[]entry{asks("new", first, approval), approves, lands(a, "new", 2)}, "a gate holds"},
		"a change outside of its window": {[]entry{asks("new", first, closedWindow), lands(a, "new", 1)}, "a gate holds"},
	} {
		found := judge(slices.Concat(start, row.then)).violations
		if row.want == "" {
			require.Empty(t, found, name)
		} else {
			require.Len(t, found, 1, name)
			require.Contains(t, found[0], row.want, name)
		}
	}
}
