package storage

import "helm.sh/helm/v3/pkg/chartutil"

// ValidName reports whether Helm accepts a release name.
func ValidName(name string) bool { return chartutil.ValidateReleaseName(name) == nil }
