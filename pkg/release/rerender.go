package release

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/util/version"
)

// originalRender tells when and how Helm rendered a stored manifest.
type originalRender struct {
	revision  int
	isInstall bool
	// at is when the revision's record was created, by the API server's clock.
	// Helm does that after it renders and before it applies.
	at time.Time
}

// originalRenderOf finds the install or upgrade that rendered a record's manifest.
// A rollback renders nothing: it copies the revision that its description names.
func (r *run) originalRenderOf(ctx context.Context, stored *record) (originalRender, error) {
	revision, description := stored.release.Version, stored.release.Info.Description
	target, err := strconv.Atoi(strings.TrimPrefix(description, "Rollback to "))
	if err != nil || target >= revision || !strings.HasPrefix(description, "Rollback to ") {
		// `helm install --replace` continues the history of an uninstalled release.
		isInstall := revision == 1 || description == "Install complete"
		if isInstall {
			revision = 1
		}
		return originalRender{revision, isInstall, stored.meta.CreationTimestamp.Time}, nil
	}
	if _, kept := r.history.find(target); !kept {
		return originalRender{target, target == 1, stored.meta.CreationTimestamp.Time}, nil
	}
	copied, err := r.load(ctx, target)
	if err != nil {
		return originalRender{}, err
	}
	return r.originalRenderOf(ctx, copied)
}

// rerender renders the desired chart and values as the original render would have,
// against a view of the cluster.
//
// A record does not hold all that a template can read. Round 0 takes today's value
// for each such input, and later rounds vary them, so that a field that prints one
// differs between the rounds as a random field does.
func (r *run) rerender(ctx context.Context, original originalRender, view *clusterView, round int) (*helmrelease.Release, error) {
	loaded, values, err := r.resolve(ctx)
	if err != nil {
		return nil, err
	}
	capabilities := view.capabilities
	if round%2 == 1 {
		capabilities = withOtherVersions(capabilities)
	}
	if round%4 >= 2 {
		convertWholeNumbers(values)
	}
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(loaded, values, chartutil.ReleaseOptions{
		Name: r.release.Name, Namespace: r.release.Namespace,
		Revision: original.revision, IsInstall: original.isInstall, IsUpgrade: !original.isInstall,
	}, capabilities, true)
	if err != nil {
		return nil, err
	}
	files, err := engine.RenderWithClientProvider(loaded, scope, view)
	if err != nil {
		return nil, err
	}
	return r.assembleManifest(ctx, files)
}

// withOtherVersions returns capabilities with another build of Helm and the
// previous minor version of Kubernetes. Going further back would also hide the
// parts of a chart that ask for a recent cluster.
func withOtherVersions(capabilities *chartutil.Capabilities) *chartutil.Capabilities {
	other := capabilities.Copy()
	helm := &other.HelmVersion
	helm.Version, helm.GitCommit, helm.GitTreeState, helm.GoVersion = "v3.18.0", "0000000", "dirty", "go1.24"
	if kube, err := version.ParseGeneric(other.KubeVersion.Version); err == nil && kube.Minor() > 0 {
		other.KubeVersion.Version = fmt.Sprintf("v%d.%d.%d", kube.Major(), kube.Minor()-1, kube.Patch()+1)
		other.KubeVersion.Minor = fmt.Sprint(kube.Minor() - 1)
	}
	return other
}

// convertWholeNumbers gives whole numbers, in place, the type that `--set` gives
// them. A template prints a million from `--set` as 1000000 and one from a values
// file as 1e+06, and the record stores both alike.
func convertWholeNumbers(node any) any {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			node[key] = convertWholeNumbers(child)
		}
	case []any:
		for i, child := range node {
			node[i] = convertWholeNumbers(child)
		}
	case float64:
		if node == math.Trunc(node) && math.Abs(node) < math.MaxInt64 {
			return int64(node)
		}
	}
	return node
}
