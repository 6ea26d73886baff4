package health

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
	"github.com/helmoperator/helm-operator/internal/kube/wait"
)

// Watched is an object of a manifest, with a watch on the verdict on its live form.
type Watched struct {
	id    manifest.ID
	live  *objectcache.Copy
	judge func(*unstructured.Unstructured) []byte
	// verdict is that at version judgedAt of the copy. It is nil for an object that does not exist.
	verdict  *wait.Readiness
	judgedAt int
}

// Watch starts to follow a manifest's objects. onChange runs whenever the verdict on one changes.
func Watch(ctx context.Context, cache *objectcache.Set, clients *cluster.Clients, objects []*manifest.Object, checks wait.HealthChecks, onChange func()) (watched []*Watched, err error) {
	seen := sets.New[manifest.ID]()
	for _, o := range objects {
		if o.GetName() == "" || seen.Has(o.ID()) || !slices.Contains(o.Resource.Verbs, "watch") {
			continue
		}
		seen.Insert(o.ID())
		each := &Watched{id: o.ID(), judge: judgeOf(o.Resource, checks), judgedAt: -1}
		each.live, err = cache.FollowPart(ctx, clients, o.Resource.Resource, types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}, each.judge, onChange)
		if err != nil {
			Unwatch(watched)
			return nil, fmt.Errorf("watching %s: %w", o.Resource.Resource.GroupResource(), err)
		}
		watched = append(watched, each)
	}
	return watched, nil
}

// judgeOf returns the function that encodes the verdict on an object of a kind.
func judgeOf(resource cluster.Resource, checks wait.HealthChecks) func(*unstructured.Unstructured) []byte {
	return func(live *unstructured.Unstructured) []byte {
		verdict := wait.Judge(context.Background(), &manifest.Object{Unstructured: live, Resource: resource}, checks)
		if verdict.Ready {
			// kstatus counts the replicas of a healthy workload too, and a change in those is no news.
			verdict.Reason = ""
		}
		return manifest.EncodeJSON(verdict)
	}
}

// Unwatch undoes Watch.
func Unwatch(watched []*Watched) {
	for _, each := range watched {
		each.live.Close()
	}
}

// Findings is what is wrong with a release's objects.
type Findings struct {
	// Unhealthy names each object that is not healthy, and says why.
	Unhealthy []string
	// Failed is set if waiting would not help one of them.
	Failed bool
}

// Check judges the objects. mayBeAbsent excuses those that do not exist. A Job is always excused,
// since it may be cleared away after its one run.
func Check(ctx context.Context, watched []*Watched, mayBeAbsent bool) (found Findings, _ error) {
	for _, each := range watched {
		if err := each.refresh(ctx); err != nil {
			return Findings{}, cluster.ReadError(err, "reading %s", each.id)
		}
		switch verdict := each.verdict; {
		case verdict == nil && !mayBeAbsent && each.id.Kind != manifest.Job:
			found.Unhealthy, found.Failed = append(found.Unhealthy, each.id.String()+" does not exist"), true
		case verdict != nil && !verdict.Ready:
			found.Unhealthy, found.Failed = append(found.Unhealthy, fmt.Sprintf("%s (%s)", each.id, verdict.Reason)), found.Failed || verdict.Failed
		}
	}
	return found, nil
}

// refresh makes a request only if the copy has changed, and the watch has no object to show.
func (w *Watched) refresh(ctx context.Context) error {
	encoded, version := w.live.Cached()
	if version == w.judgedAt {
		return nil
	}
	if encoded == nil {
		live, err := w.live.Read(ctx)
		if err != nil {
			return err
		}
		if live == nil {
			w.verdict, w.judgedAt = nil, version
			return nil
		}
		encoded = w.judge(live)
	}
	w.verdict, w.judgedAt = &wait.Readiness{}, version
	return json.Unmarshal(encoded, w.verdict)
}
