package inputs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/helmoperator/helm-operator/internal/redact"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// Values returns the values of a HelmRelease.
func (r *Resolver) Values(ctx context.Context, hr *v1.HelmRelease, _ Chart) (map[string]any, error) {
	if len(hr.Spec.ValuesFrom) > 0 || len(hr.Spec.ValueFileSecrets) > 0 {
		return nil, errors.New("spec.valuesFrom and spec.valueFileSecrets are not supported by this version of the operator")
	}
	values := map[string]any{}
	if hr.Spec.Values != nil && len(hr.Spec.Values.Raw) > 0 {
		if err := json.Unmarshal(hr.Spec.Values.Raw, &values); err != nil {
			return nil, fmt.Errorf("spec.values must be a map: %w", err)
		}
	}
	redact.From(ctx).AddSensitive(values)
	return values, nil
}
