package claims

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

// This file foresees what the loop will decide, and writes nothing.

// Admit returns the conflict that a new HelmRelease would meet, or nil. It reads from the
// API server only, because a standby has no cache. Two HelmReleases that are created
// together both pass, and the loop decides between them.
func (p Policy) Admit(ctx context.Context, leases coordinationclient.LeaseInterface, reader Reader, def *model.Def) (*Conflict, error) {
	if !def.IsLocated() {
		// Its cluster may take longer to answer than the API server waits for the webhook.
		return nil, nil
	}
	keys := wantedKeys(def)
	if source, err := p.SourceKey(def); err == nil {
		keys = append(keys, source)
	}
	for _, key := range keys {
		holder, err := Holder(ctx, leases, key)
		if err != nil {
			return nil, err
		}
		conflict, err := p.holderConflict(ctx, reader, def.Ref, key, holder, afterDeletions)
		if conflict != nil || err != nil {
			return conflict, err
		}
	}
	return nil, nil
}

// Forecast foresees the claims of several HelmReleases that would be applied together.
// It is for one goroutine.
type Forecast struct {
	// Namespace is where the Leases were found. It is empty if none were.
	Namespace string
	// holders maps the name of each Lease to its holder. It is nil if they may not be listed.
	holders map[string]model.Ref
	// expected holds the HelmReleases as they would be, in place of the cluster's.
	expected map[model.Ref]*model.Def
}

// NewForecast lists the Leases. A client for all namespaces finds them wherever they are.
func NewForecast(ctx context.Context, leases coordinationclient.LeaseInterface) (*Forecast, error) {
	f := &Forecast{expected: map[model.Ref]*model.Def{}}
	list, err := leases.List(ctx, metav1.ListOptions{LabelSelector: KindLabel})
	if apierrors.IsForbidden(err) {
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	f.holders = map[string]model.Ref{}
	for _, lease := range list.Items {
		f.holders[lease.Name], f.Namespace = HolderOf(&lease), lease.Namespace
	}
	return f, nil
}

// SeesLeases is false if the Leases may not be listed. Only Helm's records count then.
func (f *Forecast) SeesLeases() bool { return f.holders != nil }

// Expect makes known a HelmRelease as it would be.
func (f *Forecast) Expect(def *model.Def) { f.expected[def.Ref] = def }

// Claim returns the conflicts that def would meet. If there are none, its claims count
// against the HelmReleases that are asked about later.
func (f *Forecast) Claim(ctx context.Context, policy Policy, reader Reader, records Records, def *model.Def) ([]*Conflict, error) {
	conflict, err := policy.ownerConflict(ctx, reader, records, def)
	if conflict != nil {
		return []*Conflict{conflict}, nil //nolint:nilerr // A conflict is the answer here, and no failure.
	}
	if err != nil {
		return nil, err
	}
	conflicts, err := f.holderConflicts(ctx, expectedReader{reader, f.expected}, def)
	if err == nil && len(conflicts) == 0 && f.SeesLeases() {
		f.grant(policy, def)
	}
	return conflicts, err
}

func (f *Forecast) grant(policy Policy, def *model.Def) {
	for _, key := range wantedKeys(def) {
		f.holders[key.Lease] = def.Ref
	}
	if source, err := policy.SourceKey(def); err == nil {
		f.holders[source.Lease] = def.Ref
	}
}

// holderConflicts tries each scope, since whoever plans may not know the operator's. A
// Lease of a wider scope exists only if the operator gives the source that scope.
func (f *Forecast) holderConflicts(ctx context.Context, reader Reader, def *model.Def) (conflicts []*Conflict, _ error) {
	for _, scope := range []Scope{ScopeRelease, ScopeNamespace, ScopeCluster} {
		policy := Policy{scope: scope}
		source, _ := policy.SourceKey(def) // No Lease has the empty name of an invalid source.
		keys := []Key{source}
		if scope == ScopeRelease {
			// In this scope, two HelmReleases share a source's Lease only if they share the release's.
			keys = wantedKeys(def)
		}
		for _, key := range keys {
			conflict, err := policy.holderConflict(ctx, reader, def.Ref, key, f.holders[key.Lease], afterPasses)
			if err != nil {
				return nil, err
			}
			if conflict != nil {
				conflicts = append(conflicts, conflict)
			}
		}
	}
	return conflicts, nil
}

// expectedReader answers with a HelmRelease as it would be, where that is known.
type expectedReader struct {
	Reader
	expected map[model.Ref]*model.Def
}

func (r expectedReader) Fetch(ctx context.Context, ref model.Ref) (*model.Def, error) {
	if def := r.expected[ref]; def != nil {
		return def, nil
	}
	return r.Reader.Fetch(ctx, ref)
}
