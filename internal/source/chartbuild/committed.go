package chartbuild

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmoperator/helm-operator/internal/source/version"
)

// committedPackage is a charts/*.tgz that was committed with its parent.
type committedPackage struct {
	*chart.Metadata
	// archive is its path in the parent, and files are named from its own top.
	archive string
	files   []File
}

// committedPackages returns the packages among a chart's subcharts, by file name.
func committedPackages(files []File, subcharts map[string]*chart.Metadata) (packages []committedPackage) {
	for _, folder := range slices.Sorted(maps.Keys(subcharts)) {
		if wasPackaged(folder) {
			archive := strings.TrimSuffix(folder, unpackedSuffix+"/") + ".tgz"
			packages = append(packages, committedPackage{Metadata: subcharts[folder], archive: archive, files: filesIn(folder, files)})
		}
	}
	return packages
}

// fitting returns the package whose version is written as the dependency's, or
// else the first whose version fits, or else nil.
func fitting(packages []committedPackage, dependency chart.Dependency) (found *committedPackage) {
	// Semantic versioning ignores build metadata, but a dependency that names a build wants that build.
	_, build, namesBuild := strings.Cut(dependency.Version, "+")
	for i, candidate := range packages {
		switch {
		case candidate.Name != dependency.Name:
		case candidate.Version == dependency.Version:
			return &packages[i]
		case namesBuild && !strings.HasSuffix(candidate.Version, "+"+build):
		case found == nil && (dependency.Version == "" || chartutil.IsCompatibleRange(dependency.Version, candidate.Version)):
			found = &packages[i]
		}
	}
	return found
}

// canStandIn reports whether a package that fits a dependency is used in place of
// the dependency's repository. That needs a pinned or locked version, since a range
// follows the repository. A folder in the same commit is always the fresher copy.
func (b *builder) canStandIn(committed *committedPackage, parent string, dependency chart.Dependency) bool {
	relative, local := strings.CutPrefix(dependency.Repository, "file://")
	if !local {
		return committed.Version == dependency.Version || version.Exact(strings.TrimLeft(dependency.Version, "= "))
	}
	chartFile := path.Join(parent, relative, "Chart.yaml")
	if path.IsAbs(relative) || strings.HasPrefix(chartFile, "../") {
		return true
	}
	_, err := b.tree.Stat(chartFile)
	return errors.Is(err, fs.ErrNotExist)
}
