package diff

import (
	"context"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// Manifests returns a unified diff of two manifests.
func Manifests(ctx context.Context, before, after string) string {
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{ // It writes to memory.
		A: difflib.SplitLines(forDisplay(ctx, before)), B: difflib.SplitLines(forDisplay(ctx, after)), Context: 3,
	})
	return redact.From(ctx).Scrub(diff)
}

// forDisplay returns a copy of a manifest with the bodies of Secrets masked.
func forDisplay(ctx context.Context, text string) string {
	documents, _ := manifest.Parse(ctx, text) // Both have been parsed before.
	var shown strings.Builder
	for _, document := range documents {
		if manifest.IDOf(document).Kind == manifest.Secret {
			for _, field := range []string{"data", "stringData"} {
				body, _ := document.Object[field].(map[string]any)
				for key := range body {
					body[key] = redact.Mask
				}
			}
		}
		encoded, _ := yaml.Marshal(document.Object)
		shown.WriteString("---\n" + string(encoded))
	}
	return shown.String()
}
