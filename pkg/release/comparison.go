package release

import (
	"context"
	"fmt"
	"slices"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/diff"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Comparison is the way from one of Helm's records to another. It holds no secret.
type Comparison struct {
	From int `json:"from"`
	To   int `json:"to"`
	// Values is the hunks of a unified diff of the values that the two were given.
	Values string `json:"values,omitempty"`
	// Plan has the objects of the two manifests that differ.
	Plan
}

// Compare takes all records of a Def's release, and compares two of them. It makes no request.
func Compare(ctx context.Context, def *model.Def, records []storage.Stored, from, to int) (*Comparison, error) {
	ctx = redact.Attach(ctx)
	var (
		values  [2]map[string]any
		objects [2][]diff.Sample
	)
	for side, version := range []int{from, to} {
		stored, err := OpenRecord(ctx, def, records, version)
		if err != nil {
			return nil, err
		}
		documents, err := parseWithoutCluster(ctx, stored.Manifest, stored.Namespace)
		if err != nil {
			return nil, fmt.Errorf("revision %d: %s", version, redact.From(ctx).Message(err.Error()))
		}
		values[side], objects[side] = stored.Values, diff.Samples(documents, nil)
	}
	comparison := &Comparison{From: from, To: to, Values: diff.Values(ctx, values[0], values[1])}
	planObjects(ctx, &comparison.Plan, objects[0], objects[1])
	return comparison, nil
}

// OpenRecord returns the content of one of a release's records, and has its secrets masked in all that is said under ctx.
func OpenRecord(ctx context.Context, def *model.Def, records []storage.Stored, version int) (*storage.Release, error) {
	i := slices.IndexFunc(records, func(each storage.Stored) bool { return each.Version == version })
	switch {
	case i < 0:
		return nil, fmt.Errorf("Helm has no record of revision %d", version) //nolint:staticcheck // Helm is a name.
	case records[i].Release == nil:
		return nil, fmt.Errorf("the record of revision %d is corrupt", version)
	}
	maskRecord(ctx, def, records, records[i])
	return records[i].Release, nil
}

// maskRecord has the secrets of one record masked. It masks more than a sync does: whoever
// compares records has not read the sources of the values, and the Helm CLI drops a record's
// list of secret paths when it supersedes that record.
func maskRecord(ctx context.Context, def *model.Def, all []storage.Stored, record storage.Stored) {
	secrets, values, inline := redact.From(ctx), record.Release.Values, inlineValues(def)
	secrets.AddSensitive(values)
	secrets.AddSensitive(record.Release.Chart.Values)
	for i, each := range all {
		maskPaths(secrets, each.SecretPaths, values, inline)
		if each.Version <= record.Version && i+1 < len(all) && hasLostAnnotations(each, all[i+1]) {
			// Its values may have come from a Secret that the spec no longer names, and later revisions may have reused them.
			maskUnstated(secrets, each.Release.Values, inline)
		}
	}
	if record.SecretPaths == "" && def.HasSecretValues {
		secrets.AddChanged(values, inline)
	}
	documents, _ := documentsOf(ctx, record.Release.Manifest, record.Release.Hooks) // The caller meets the same error.
	for _, document := range documents {
		manifest.RememberSecrets(ctx, document)
	}
}

// hasLostAnnotations reports whether the Helm CLI has superseded one of the operator's records.
func hasLostAnnotations(record, next storage.Stored) bool {
	return record.Release != nil && record.Action != "" && record.SecretPaths == "" && (next.Action == "" || next.Action == model.Adopt)
}

// maskUnstated remembers the values for which the inline ones have no key.
func maskUnstated(secrets *redact.Secrets, values, inline map[string]any) {
	for key, value := range values {
		stated, isStated := inline[key]
		nested, isMap := value.(map[string]any)
		if statedMap, _ := stated.(map[string]any); isMap {
			maskUnstated(secrets, nested, statedMap)
		} else if !isStated {
			secrets.AddAll(value)
		}
	}
}
