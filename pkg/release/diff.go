package release

import (
	"context"
	"strings"

	"github.com/go-kit/log/level"
	"github.com/pmezard/go-difflib/difflib"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/base/redact"
)

// logDiff logs how an upgrade changes the manifest, if that was asked for.
func (s *session) logDiff(next *helmrelease.Release) {
	previous := s.records[s.history.latest().version]
	if !s.client.options.LogDiffs || s.action != Upgrade || previous == nil {
		return
	}
	diff, err := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: difflib.SplitLines(forDisplay(s.ctx, previous.release.Manifest)),
		B: difflib.SplitLines(forDisplay(s.ctx, next.Manifest)), Context: 3,
	})
	if err == nil {
		_ = level.Info(s.logger).Log("msg", "manifest changes", "revision", next.Version, "diff", redact.From(s.ctx).Scrub(diff))
	}
}

// forDisplay returns a copy of a manifest with the bodies of Secrets masked.
func forDisplay(ctx context.Context, manifest string) string {
	documents, _ := parseManifest(ctx, manifest) // Both have been parsed before.
	var shown strings.Builder
	for _, document := range documents {
		if idOf(document).kind == secretKind {
			for _, field := range []string{"data", "stringData"} {
				body, _ := document.Object[field].(map[string]any)
				for key := range body {
					body[key] = redact.Mask
				}
			}
		}
		text, _ := yaml.Marshal(document.Object)
		shown.WriteString("---\n" + string(text))
	}
	return shown.String()
}
