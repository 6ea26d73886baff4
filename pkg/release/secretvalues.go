package release

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/model"
)

// maxSecretPaths keeps the annotation small. Past it, all values count as secret.
const maxSecretPaths = 4 << 10

// secretPaths lists, a JSON pointer to a line, where the values hold secrets. It is
// stored with a revision, whose values stay secret whatever the spec says later.
func secretPaths(secrets *redact.Secrets, values map[string]any) string {
	var walk func(drift.Path, any) []string
	walk = func(at drift.Path, node any) (paths []string) {
		switch parent := node.(type) {
		case map[string]any:
			for key, child := range parent {
				paths = append(paths, walk(append(slices.Clip(at), key), child)...)
			}
		case []any:
			// One secret in a list of variables must not make secrets of the others.
			for i, child := range parent {
				paths = append(paths, walk(append(slices.Clip(at), strconv.Itoa(i)), child)...)
			}
		default:
			if secrets.Within(node) {
				return []string{at.String()}
			}
		}
		return paths
	}
	return joinPaths(walk(nil, values)...)
}

// allValues stands for every path.
const allValues = "*"

// joinPaths takes paths, or lists of them.
func joinPaths(lists ...string) string {
	paths := sets.New(strings.Split(strings.Join(lists, "\n"), "\n")...).Delete("")
	if joined := strings.Join(sets.List(paths), "\n"); len(joined) <= maxSecretPaths && !paths.Has(allValues) {
		return joined
	}
	return allValues
}

// maskStoredValues keeps the secret values of a stored revision out of messages.
// A rollback applies them after they were rotated, and an uninstall reads no others.
func (t *target) maskStoredValues(ctx context.Context, version int, stored map[string]any) {
	secrets, def := redact.From(ctx), t.def
	secrets.AddSensitive(stored)
	inline := inlineValues(def)
	// A revision by hand may have reused the values of any before it.
	made, _ := t.store.History.Find(version)
	for _, each := range t.store.History {
		if each.Version == version || made.Digest == "" {
			maskPaths(secrets, each.SecretPaths, stored, inline)
		}
	}
	if made.Digest != "" || !def.HasSecretValues {
		return
	}
	// Another's record does not say which came from a Secret, so all count but
	// those whose source this sync knows.
	known := t.values
	if known == nil {
		known = inline
	}
	secrets.AddChanged(stored, known)
}

func inlineValues(def *model.Def) (inline map[string]any) {
	if def.InlineValues != nil {
		_ = json.Unmarshal(def.InlineValues, &inline) // Without them, more is masked.
	}
	return inline
}

// maskPaths remembers what stored values have at a record's secret paths.
func maskPaths(secrets *redact.Secrets, paths string, stored, inline map[string]any) {
	for pointer := range strings.Lines(paths) {
		path, _ := drift.ParsePath(strings.TrimSuffix(pointer, "\n")) // allValues is no pointer, and so the whole.
		// What the spec still states in the open is judged by its key alone. Otherwise a
		// word that was once taken for a secret would be passed on from revision to revision.
		secrets.AddChanged(path.In(stored), path.In(inline))
	}
}

func (r *run) secretPaths(ctx context.Context) string {
	paths := secretPaths(redact.From(ctx), r.request.Values)
	if r.want.def.ReuseValues {
		return joinPaths(paths, r.store.History.Latest().SecretPaths, r.store.History.InService().SecretPaths)
	}
	return paths
}
