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
	return hunks(a, b, func(own, other map[string]any, side string) any {
		masked := map[string]any{}
		for field, value := range own {
			masked[field] = masker{secrets: secrets, all: secret && field == "data", side: side, key: field}.mask(value, other[field])
		}
		return masked
	})
}

// Values is Objects for the values of two revisions.
func Values(ctx context.Context, before, after map[string]any) string {
	return hunks(before, after, func(own, other map[string]any, side string) any {
		return masker{secrets: redact.From(ctx), short: true, side: side}.mask(own, other)
	})
}

// MaskedValues returns values as YAML, masked as Values masks them. It is empty if there are none.
func MaskedValues(ctx context.Context, values map[string]any) string {
	if len(values) == 0 {
		return ""
	}
	text, _ := yaml.Marshal(masker{secrets: redact.From(ctx), short: true}.mask(values, nil)) // It was decoded from JSON.
	return string(text)
}

// hunks compares the YAML of two trees, each as mask has left it.
func hunks(a, b map[string]any, mask func(own, other map[string]any, side string) any) string {
	lines := func(own, other map[string]any, side string) []string {
		if len(own) == 0 {
			return nil
		}
		text, _ := yaml.Marshal(mask(own, other, side)) // It was decoded from JSON.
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
	all bool
	// short also hides a value under a sensitive key that is too short to be masked wherever it occurs.
	short bool
	side  string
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
	_, isFlag := value.(bool)
	if m.all || (m.short && !isFlag && value != nil && redact.IsShortSecret(m.key, fmt.Sprint(value))) {
		return redact.Mask
	}
	return m.secrets.ScrubField(m.key, fmt.Sprint(value))
}
