package release

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A leftover is an object that the release may have in the cluster although
// neither the latest manifest nor the last deployed one has it: a failed attempt
// made it, or its deletion was refused. Each record lists its leftovers, so that
// they are still deleted after the records that named them have left the history.

const (
	// maxLeftovers keeps the list well inside the limit on annotations.
	maxLeftovers      = 500
	longestPrunePause = 10 * time.Minute
)

// leftover is the stored form of one.
type leftover struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func encodeLeftovers(objects []*object) string {
	var listed []leftover
	for _, o := range objects[:min(len(objects), maxLeftovers)] {
		listed = append(listed, leftover{o.GetAPIVersion(), o.GetKind(), o.GetNamespace(), o.GetName()})
	}
	if listed == nil {
		return ""
	}
	return string(encodeJSON(listed))
}

// leftoversOf returns a revision's leftovers, as objects with nothing but a name.
func (t *target) leftoversOf(ctx context.Context, of revision) ([]*object, error) {
	var listed []leftover
	_ = json.Unmarshal([]byte(of.leftovers), &listed) // A list that cannot be read names nothing to delete.
	var documents []*unstructured.Unstructured
	for _, each := range listed {
		document := &unstructured.Unstructured{Object: map[string]any{"apiVersion": each.APIVersion, "kind": each.Kind}}
		document.SetNamespace(each.Namespace)
		document.SetName(each.Name)
		documents = append(documents, document)
	}
	return t.place(ctx, documents, applied)
}

// leftoversBeside lists the leftovers of a new revision with the given manifest.
func (s *session) leftoversBeside(manifest []*object) string {
	dropped := slices.DeleteFunc(s.dropped(manifest), func(o *object) bool { return s.past.deployed.Has(o.id()) })
	// The newest come first, in case the list is cut.
	slices.Reverse(dropped)
	return encodeLeftovers(dropped)
}

// pruneRetry paces the attempts to delete the leftovers of a deployed revision.
type pruneRetry struct {
	// series is that of the last attempt. A new one, as after a sync, starts over.
	series   string
	attempts int
	due      time.Time
}

// retryPrune tries again to delete what the latest revision could not. It returns
// when to call it next, or zero if nothing is left.
func (r *run) retryPrune(ctx context.Context) (next time.Time, err error) {
	latest := r.history.latest()
	if latest.leftovers == "" || latest.status != helmrelease.StatusDeployed || !r.want.made(latest) {
		return time.Time{}, nil
	}
	retry := r.client.memoryOf(r.release).prune
	if retry.series != r.want.series {
		retry = pruneRetry{series: r.want.series}
	}
	if time.Now().Before(retry.due) {
		return retry.due, nil
	}
	retry.attempts++
	retry.due = time.Now().Add(min(pause(r.want.backoff, retry.attempts), longestPrunePause))
	r.client.memorise(r.release, func(m *memory) { m.prune = retry })

	s := r.newSession(ctx, repairAction)
	defer s.reportKept()
	objects, err := r.leftoversOf(ctx, latest)
	if err != nil {
		return retry.due, err
	}
	refused, err := s.deleteDropped(objects, nil)
	if err != nil || (len(refused) > 0 && len(refused) == len(objects)) {
		return retry.due, err
	}
	latest.leftovers = encodeLeftovers(refused)
	if len(refused) == 0 {
		retry = pruneRetry{}
		r.client.memorise(r.release, func(m *memory) { m.prune = retry })
	}
	return retry.due, r.restamp(ctx, latest.version, latest.stamp)
}
