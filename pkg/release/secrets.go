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
)

// maxSecretPaths keeps the annotation small. Past it, all values count as secret.
const maxSecretPaths = 4 << 10

// secretPaths lists, a JSON pointer to a line, where the values hold secrets. It is
// stamped on a revision, whose values stay secret whatever the spec says later.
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

// rememberStored keeps the secret values of a stored revision out of messages.
// A rollback applies them after they were rotated, and an uninstall reads no others.
func (t *target) rememberStored(ctx context.Context, version int, stored map[string]any) {
	secrets, spec := redact.From(ctx), t.hr
	secrets.AddSensitive(stored)
	var inline map[string]any
	if spec.InlineValues != nil {
		_ = json.Unmarshal(spec.InlineValues, &inline) // Without them, more is masked.
	}
	// A revision by hand may have reused the values of any before it.
	made, _ := t.history.find(version)
	for _, each := range t.history {
		if each.version != version && made.digest != "" {
			continue
		}
		for pointer := range strings.Lines(each.secrets) {
			path, _ := drift.ParsePath(strings.TrimSuffix(pointer, "\n")) // allValues is no pointer, and so the whole.
			// What the spec still states in the open is judged by its key alone. Otherwise a
			// word that was once taken for a secret would be passed on from revision to revision.
			secrets.AddChanged(path.In(stored), path.In(inline))
		}
	}
	if made.digest != "" || !spec.HasSecretValues {
		return
	}
	// Another's record does not say which came from a Secret, so all count but
	// those whose source this pass knows.
	known := t.present
	if known == nil {
		known = inline
	}
	secrets.AddChanged(stored, known)
}

func (r *run) secretPaths(ctx context.Context) string {
	paths := secretPaths(redact.From(ctx), r.desired.Values)
	if r.want.spec.ReuseValues {
		return joinPaths(paths, r.history.latest().secrets, r.history.inService().secrets)
	}
	return paths
}
