package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
)

// Objects returns the hunks of a diff that is fit to show. Either may be nil.
func Objects(ctx context.Context, before, after *unstructured.Unstructured) string {
	secrets, secret := redact.From(ctx), manifest.IDOf(cmp.Or(before, after)).Kind == manifest.Secret
	a, b := shown(ctx, before), shown(ctx, after)
	lines := func(own, other map[string]any, side string) []string {
		if own == nil {
			return nil
		}
		masked := map[string]any{}
		for field, value := range own {
			masked[field] = masker{secrets, secret && field == "data", side, field}.mask(value, other[field])
		}
		text, _ := yaml.Marshal(masked) // It was decoded from JSON.
		return slices.Collect(strings.Lines(string(text)))
	}
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines(a, b, "before"), B: lines(b, a, "after"), Context: 3}) // It writes to memory.
	return diff
}

// shown leaves out of an object what no chart decides.
func shown(ctx context.Context, object *unstructured.Unstructured) map[string]any {
	if object == nil {
		return nil
	}
	manifest.RememberSecrets(ctx, object)
	object = object.DeepCopy()
	manifest.FoldStringData(object)
	object.SetUID("")
	// kubectl's annotation holds a copy of a Secret's body.
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return objectcache.Essence(object)
}

// masker hides the secrets on one side of a diff, and still shows that one changes.
type masker struct {
	secrets *redact.Secrets
	// all is set inside a Secret's data.
	all  bool
	side string
	// key is that of the value at hand.
	key string
}

func (m masker) mask(value, counterpart any) any {
	switch node := value.(type) {
	case map[string]any:
		masked := map[string]any{}
		for key, child := range node {
			m.key = redact.KeyOf(node, key)
			masked[m.secrets.Scrub(key)] = m.mask(child, drift.Path{key}.In(counterpart))
		}
		return masked
	case []any:
		masked := make([]any, len(node))
		for i, child := range node {
			masked[i] = m.mask(child, drift.Path{strconv.Itoa(i)}.In(counterpart))
		}
		return masked
	}
	text, hidden := fmt.Sprint(value), m.hide(value)
	switch {
	case hidden == text:
		return value
	case counterpart != nil && fmt.Sprint(counterpart) != text && m.hide(counterpart) == hidden:
		return fmt.Sprintf("%s (%s)", hidden, m.side)
	}
	return hidden
}

func (m masker) hide(value any) string {
	if m.all {
		return redact.Mask
	}
	return m.secrets.ScrubField(m.key, fmt.Sprint(value))
}
