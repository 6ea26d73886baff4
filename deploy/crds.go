package deploy

import _ "embed" // For the directive below.

// CRD is the definition of HelmRelease, in YAML.
//
//go:embed crds.yaml
var CRD []byte
