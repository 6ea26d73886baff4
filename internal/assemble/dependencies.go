package assemble

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmoperator/helm-operator/pkg/mirror"
)

// Fetch returns the archive of a dependency that is in a repository or registry.
type Fetch func(repository, name, version string) ([]byte, error)

// builder does what `helm dependency build` does, in memory.
type builder struct {
	*budget
	tree  *mirror.Tree
	fetch Fetch
}

// FromGit assembles the chart in a folder of a commit. With a nil fetch, its
// dependencies must all be in its charts/ folder.
func FromGit(tree *mirror.Tree, dir string, fetch Fetch) (*Chart, error) {
	b := &builder{budget: newBudget(), tree: tree, fetch: fetch}
	files, err := b.build(dir)
	if err != nil {
		return nil, err
	}
	return newChart(files)
}

func (b *builder) build(dir string) ([]File, error) {
	files, err := b.export(b.tree, dir)
	if err != nil || b.fetch == nil {
		return files, err
	}
	outline, err := outlineOf(files)
	if err != nil {
		return nil, err
	}
	needed := slices.DeleteFunc(lockedDependencies(outline), func(d chart.Dependency) bool { return d.Repository == "" })
	if b.depth > 0 {
		// Helm builds no dependency of a dependency. Add only what would be missing.
		present := slices.Collect(maps.Values(subchartNames(files)))
		needed = slices.DeleteFunc(needed, func(d chart.Dependency) bool { return slices.Contains(present, d.Name) })
	} else if len(outline.Metadata.Dependencies) > 0 {
		files = withoutOutdated(files, outline.Metadata.Dependencies)
	}
	return b.addDependencies(dir, files, needed)
}

func (b *builder) addDependencies(dir string, files []File, needed []chart.Dependency) ([]File, error) {
	added := map[string]bool{}
	for _, dependency := range needed {
		folder, subchart, err := b.obtain(dir, dependency)
		if err != nil {
			return nil, fmt.Errorf("dependency %s: %w", dependency.Name, err)
		}
		// Aliases of one version share one copy.
		if !added[folder] {
			added[folder], files = true, append(files, under(folder, subchart)...)
		}
	}
	return files, nil
}

// outlineOf loads no more than what a chart says about itself.
func outlineOf(files []File) (*chart.Chart, error) {
	return load(slices.DeleteFunc(slices.Clone(files), func(file File) bool {
		return !slices.Contains([]string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"}, file.Name)
	}))
}

// lockedDependencies gives each dependency its locked version, if the lock fits
// what is declared as a whole.
func lockedDependencies(outline *chart.Chart) []chart.Dependency {
	var declared, locked []chart.Dependency
	for i, dependency := range outline.Metadata.Dependencies {
		declared = append(declared, *dependency)
		if lock := outline.Lock; lock != nil && len(lock.Dependencies) == len(outline.Metadata.Dependencies) && fits(lock.Dependencies[i], dependency) {
			pinned := *dependency
			// A chart in the same commit is pinned by that commit.
			if !strings.HasPrefix(pinned.Repository, "file://") {
				pinned.Version = lock.Dependencies[i].Version
			}
			locked = append(locked, pinned)
		}
	}
	if len(locked) == len(declared) {
		return locked
	}
	return declared
}

func fits(locked, declared *chart.Dependency) bool {
	if locked == nil || locked.Name != declared.Name {
		return false
	}
	// The lock has the URL for which a name stood.
	byName := strings.HasPrefix(declared.Repository, "@") || strings.HasPrefix(declared.Repository, "alias:")
	sameRepository := byName || strings.TrimRight(locked.Repository, "/") == strings.TrimRight(declared.Repository, "/")
	return sameRepository && (locked.Version == declared.Version || chartutil.IsCompatibleRange(declared.Version, locked.Version))
}

// subchartNames gives the name of the chart in each folder of charts/.
func subchartNames(files []File) map[string]string {
	names := map[string]string{}
	for _, file := range files {
		if folder, name := path.Split(file.Name); name == "Chart.yaml" && path.Dir(path.Clean(folder)) == "charts" {
			if outline, err := load([]File{{Name: name, Data: file.Data}}); err == nil {
				names[folder] = outline.Name()
			}
		}
	}
	return names
}

// withoutOutdated drops the subcharts that will be fetched, and like Helm any
// packaged one that is not declared.
func withoutOutdated(files []File, declared []*chart.Dependency) []File {
	for folder, name := range subchartNames(files) {
		named := slices.DeleteFunc(slices.Clone(declared), func(d *chart.Dependency) bool { return d.Name != name })
		vendored := slices.ContainsFunc(named, func(d *chart.Dependency) bool { return d.Repository == "" })
		if !vendored && (len(named) > 0 || strings.HasSuffix(folder, unpackedSuffix+"/")) {
			files = slices.DeleteFunc(files, func(file File) bool { return strings.HasPrefix(file.Name, folder) })
		}
	}
	return files
}

// obtain returns a dependency's files, and their folder in the parent.
func (b *builder) obtain(parent string, dependency chart.Dependency) (folder string, files []File, err error) {
	if relative, local := strings.CutPrefix(dependency.Repository, "file://"); local {
		files, err = b.buildLocal(parent, relative)
	} else {
		var archive []byte
		if archive, err = b.fetch(dependency.Repository, dependency.Name, dependency.Version); err == nil {
			files, err = b.unpack(archive)
		}
	}
	if err != nil {
		return "", nil, err
	}
	outline, err := outlineOf(files)
	if err != nil {
		return "", nil, err
	}
	if outline.Name() != dependency.Name {
		return "", nil, fmt.Errorf("the chart there is named %s", outline.Name())
	}
	// Helm would render it, and pass over its condition and alias.
	if wanted := dependency.Version; wanted != "" && !chartutil.IsCompatibleRange(wanted, outline.Metadata.Version) {
		return "", nil, fmt.Errorf("the chart there has version %s, which does not fit %q", outline.Metadata.Version, wanted)
	}
	return "charts/" + outline.Name() + "-" + outline.Metadata.Version + unpackedSuffix, files, nil
}

func (b *builder) buildLocal(parent, relative string) ([]File, error) {
	if path.IsAbs(relative) {
		return nil, fmt.Errorf("file://%s is outside the repository: write a path from the chart's folder", relative)
	}
	if b.depth++; b.depth > maxSubchartDepth {
		return nil, errTooDeep
	}
	defer func() { b.depth-- }()
	return b.build(path.Join(parent, relative))
}
