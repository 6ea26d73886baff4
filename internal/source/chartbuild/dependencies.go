package chartbuild

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

// Fetch returns the archive of a dependency that is in a repository or registry.
type Fetch func(repository, name, version string) ([]byte, error)

// builder does what `helm dependency build` does, in memory.
type builder struct {
	*budget
	tree  Tree
	fetch Fetch
}

// FromTree assembles the chart in a folder. With a nil fetch, its
// dependencies must all be in its charts/ folder.
func FromTree(tree Tree, dir string, fetch Fetch, options ...Option) (*Chart, error) {
	b := &builder{budget: newBudget(options), tree: tree, fetch: fetch}
	files, err := b.build(dir)
	if err == nil {
		err = checkDepth(files)
	}
	if err == nil {
		err = checkUnpackagedSubcharts(files)
	}
	if err != nil {
		return nil, err
	}
	return newChart(files, b.dir)
}

func (b *builder) build(dir string) ([]File, error) {
	files, err := b.export(b.tree, dir)
	if err != nil || b.fetch == nil {
		return files, err
	}
	outline, err := outlineOf(files)
	if err != nil || len(outline.Metadata.Dependencies) == 0 {
		return files, err
	}
	var needed []chart.Dependency
	present, inUse := subchartsIn(files), map[string]bool{}
	for _, dependency := range lockedDependencies(outline) {
		if folder := b.satisfiedBy(present, dependency); folder != "" {
			inUse[folder] = true
		} else if dependency.Repository == "" {
			return nil, fmt.Errorf("chart %s depends on %s %s, which is not in its charts/ folder", outline.Name(), dependency.Name, dependency.Version)
		} else {
			needed = append(needed, dependency)
		}
	}
	// Like Helm, drop what will be fetched, and any package that is not declared. A
	// package that stands in for a download comes back under the download's name, so
	// the digest is the same wherever the files came from.
	committed := committedPackages(files, present)
	for folder, subchart := range present {
		replaced := slices.ContainsFunc(needed, func(d chart.Dependency) bool { return d.Name == subchart.Name })
		if !inUse[folder] && (replaced || (b.depth == 0 && wasPackaged(folder))) {
			files = slices.DeleteFunc(files, func(file File) bool { return strings.HasPrefix(file.Name, folder) })
		}
	}
	return b.addDependencies(dir, files, needed, committed)
}

// satisfiedBy returns the folder of charts/ that serves for a dependency, or "".
// A subchart that is not packaged may have been edited, so a download must not replace
// it. Helm does not fetch the dependencies of a dependency, so below the top level a
// committed package serves as well.
func (b *builder) satisfiedBy(present map[string]*chart.Metadata, dependency chart.Dependency) string {
	for _, folder := range slices.Sorted(maps.Keys(present)) {
		subchart := present[folder]
		matches := subchart.Name == dependency.Name && (dependency.Version == "" || chartutil.IsCompatibleRange(dependency.Version, subchart.Version))
		edited := !wasPackaged(folder) && !strings.HasPrefix(dependency.Repository, "file://")
		if matches && (dependency.Repository == "" || edited || b.depth > 0) {
			return folder
		}
	}
	return ""
}

func wasPackaged(folder string) bool { return strings.Contains(folder, unpackedSuffix+"/") }

func (b *builder) addDependencies(dir string, files []File, needed []chart.Dependency, committed []committedPackage) ([]File, error) {
	added := map[string]bool{}
	for _, dependency := range needed {
		folder, subchart, err := b.obtain(dir, dependency, fitting(committed, dependency))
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

// outlineOf loads only a chart's metadata, dependencies and lock.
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
	// Where Chart.yaml has a repository's name, the lock has its URL, so the two cannot be compared.
	byName := strings.HasPrefix(declared.Repository, "@") || strings.HasPrefix(declared.Repository, "alias:")
	sameRepository := byName || strings.TrimRight(locked.Repository, "/") == strings.TrimRight(declared.Repository, "/")
	return sameRepository && (locked.Version == declared.Version || chartutil.IsCompatibleRange(declared.Version, locked.Version))
}

// subchartsIn describes the chart in each folder of charts/.
func subchartsIn(files []File) map[string]*chart.Metadata {
	subcharts := map[string]*chart.Metadata{}
	for _, file := range files {
		if folder, name := path.Split(file.Name); name == "Chart.yaml" && path.Dir(path.Clean(folder)) == "charts" && settingsFile.MatchString(file.Name) {
			if outline, err := load([]File{{Name: name, Data: file.Data}}); err == nil {
				subcharts[folder] = outline.Metadata
			}
		}
	}
	return subcharts
}

// obtain returns a dependency's files, and their folder in the parent. committed is
// the parent's own package that fits the dependency, or nil.
func (b *builder) obtain(parent string, dependency chart.Dependency, committed *committedPackage) (folder string, files []File, err error) {
	relative, local := strings.CutPrefix(dependency.Repository, "file://")
	switch {
	case committed != nil && b.canStandIn(committed, parent, dependency):
		files = slices.Clone(committed.files)
	case local:
		files, err = b.buildLocal(parent, relative)
	default:
		files, err = b.download(dependency, committed)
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
	// Helm would render a subchart of the wrong version anyway, and ignore the dependency's
	// condition and alias.
	if wanted := dependency.Version; wanted != "" && !chartutil.IsCompatibleRange(wanted, outline.Metadata.Version) {
		return "", nil, fmt.Errorf("the chart there has version %s, which does not fit %q", outline.Metadata.Version, wanted)
	}
	return "charts/" + outline.Name() + "-" + outline.Metadata.Version + unpackedSuffix, files, nil
}

func (b *builder) download(dependency chart.Dependency, committed *committedPackage) ([]File, error) {
	archive, err := b.fetch(dependency.Repository, dependency.Name, dependency.Version)
	if err != nil && committed != nil {
		return nil, fmt.Errorf("%w (to use %s instead, pin version %s or commit a lock file)", err, committed.archive, committed.Version)
	} else if err != nil {
		return nil, err
	}
	return b.unpackSubchart(archive)
}

func (b *builder) buildLocal(parent, relative string) ([]File, error) {
	if path.IsAbs(relative) {
		return nil, fmt.Errorf("file://%s is outside the repository: write a path from the chart's folder", relative)
	}
	return b.inSubchart(func() ([]File, error) { return b.build(path.Join(parent, relative)) })
}
