package storage

import (
	"fmt"
	"strconv"

	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// ValidName reports whether Helm accepts a release name.
func ValidName(name string) bool { return chartutil.ValidateReleaseName(name) == nil }

func recordName(release string, version int) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", release, version)
}

// OfRecord returns the release of which a Secret is a record, if it is one.
func OfRecord(secret metav1.Object) (types.NamespacedName, bool) {
	labels := secret.GetLabels()
	version, err := strconv.Atoi(labels["version"])
	// The name tells a record from a copy that someone made of it.
	ok := labels["owner"] == "helm" && err == nil && secret.GetName() == recordName(labels["name"], version)
	return types.NamespacedName{Namespace: secret.GetNamespace(), Name: labels["name"]}, ok
}

// recordsOf is the label selector of a release's records.
func recordsOf(name string) string { return labels.Set{"owner": "helm", "name": name}.String() }
