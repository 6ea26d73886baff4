package release

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/helmoperator/helm-operator/internal/drift"
	"github.com/helmoperator/helm-operator/internal/redact"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// rememberStored keeps the secret values of a stored revision out of messages.
// A rollback applies them after they were rotated, and an uninstall reads no others.
func (t *target) rememberStored(ctx context.Context, stored map[string]any) {
	secrets, spec := redact.From(ctx), t.hr.Spec
	secrets.AddSensitive(stored)
	if len(spec.ValueFileSecrets) == 0 && !slices.ContainsFunc(spec.ValuesFrom, func(source v1.ValuesFromSource) bool { return source.SecretKeyRef != nil }) {
		return
	}
	// The record does not say which came from a Secret, so all count but those
	// whose source this pass knows.
	known := t.present
	if known == nil && spec.Values != nil {
		_ = json.Unmarshal(spec.Values.Raw, &known) // Without them, more is masked.
	}
	if t.previewing {
		rememberReplaced(secrets, stored, known)
	} else {
		secrets.AddChanged(stored, known)
	}
}

// rememberReplaced spares the old values whose successors are plainly no secrets,
// such as the tag of an image.
func rememberReplaced(secrets *redact.Secrets, stored, present map[string]any) {
	for _, path := range drift.Differences(stored, present) {
		if successor, isText := path.In(present).(string); !isText || !secrets.Clears(successor) {
			secrets.AddAll(path.In(stored))
		}
	}
}
