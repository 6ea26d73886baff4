package render

import (
	"context"

	"k8s.io/apimachinery/pkg/version"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Request is one revision to render.
type Request struct {
	*Resolved
	Name, Namespace string
	Revision        int
	IsInstall       bool
	Capabilities    Capabilities
	// Lookup may be nil. Templates then find no object.
	Lookup        Lookup
	PostRenderers []model.PostRenderer
	// Rendering counts under Helm 4 only.
	Rendering model.Rendering
	// Variant is 0 for a render that will be applied or shown.
	//
	// Other variants serve to compare a render with one that Helm stored. A record does
	// not hold all that a template can read, so they vary those inputs, and a field that
	// prints one differs between variants as a random field does. An odd variant has other
	// versions of Helm and Kubernetes. Variants 2 and 3 of every four have whole numbers
	// as integers. None of them checks the chart's kubeVersion.
	Variant int
}

// Capabilities is what templates learn of the cluster through .Capabilities.
type Capabilities struct {
	APIVersions []string
	KubeVersion version.Info
}

// Lookup answers the template function `lookup`. With an empty name it returns a list,
// as UnstructuredList.UnstructuredContent does. The namespace is what the template
// passed, so Lookup has to ignore it for a kind that has none. It returns nil and no
// error if there is no such object or kind.
type Lookup func(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error)

// Result is what Helm would store of a render, byte for byte.
type Result struct {
	Manifest string
	Hooks    []*hooks.Hook
	Notes    string
}
