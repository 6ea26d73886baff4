package fluxv2

import (
	"encoding/json"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Decode returns the Def of a HelmRelease that is about to be created in a namespace.
func (a *Adapter) Decode(object []byte, namespace string) (*model.Def, error) {
	var hr HelmRelease
	if err := json.Unmarshal(object, &hr); err != nil {
		return nil, err
	}
	hr.Namespace = namespace
	return DefOf(&hr, a.options.Settings), nil
}
