package render

import (
	"fmt"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"
)

// DefaultKubeVersion is assumed where there is no cluster and nobody has named one.
const DefaultKubeVersion = "1.34.0"

var stableVersion = regexp.MustCompile(`^v\d+$`)

// AssumedCapabilities are those of a plain cluster of a version: the stable built-in APIs that it has, and
// the further ones, each as "group/version" or "group/version/Kind". Unlike `helm template` it
// leaves out the beta APIs that clusters have dropped, and lists kinds as a cluster does.
func AssumedCapabilities(kubeVersion string, further []string) (Capabilities, error) {
	parsed, err := utilversion.ParseGeneric(kubeVersion)
	if err != nil {
		return Capabilities{}, fmt.Errorf("%q is not a version such as %s", kubeVersion, DefaultKubeVersion)
	}
	names := sets.New("apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition", "apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService")
	for kind := range scheme.Scheme.AllKnownTypes() {
		object, _ := scheme.Scheme.New(kind) // The scheme has just listed it.
		dated, isResource := object.(interface{ APILifecycleIntroduced() (major, minor int) })
		if !isResource || !stableVersion.MatchString(kind.Version) {
			continue
		}
		if _, minor := dated.APILifecycleIntroduced(); minor <= int(parsed.Minor()) {
			names.Insert(kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	withKind := regexp.MustCompile(`^(.+)/[A-Z]\w*$`)
	for _, name := range further {
		names.Insert(name, withKind.ReplaceAllString(name, "$1"))
	}
	return Capabilities{APIVersions: sets.List(names), KubeVersion: version.Info{
		Major: strconv.Itoa(int(parsed.Major())), Minor: strconv.Itoa(int(parsed.Minor())), GitVersion: fmt.Sprintf("v%d.%d.%d", parsed.Major(), parsed.Minor(), parsed.Patch()),
	}}, nil
}
