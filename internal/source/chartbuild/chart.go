package chartbuild

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/base/redact"
)

// File is a file of a chart, named from the chart's folder.
type File = loader.BufferedFile

// Chart is a chart with all of its subcharts. It never changes, and charts with
// the same content share their memory. Its files are unpacked anew for each use.
type Chart struct {
	files *packedFiles
	// dir is the folder for the files of a large chart, if there is one.
	dir    string
	digest string
	// version differs from that in Chart.yaml after WithVersion.
	name, version, appVersion string
	// secrets are those in the default values of the chart and its subcharts.
	secrets *redact.Secrets
}

// interned finds the Chart with a digest for as long as anyone holds it.
var interned sync.Map // string -> weak.Pointer[Chart]

// newChart checks that the files make a chart that can be installed.
func newChart(files []File, dir string) (*Chart, error) {
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	assembled := &Chart{dir: dir, digest: digestOf(files)}
	if known, ok := interned.Load(assembled.digest); ok {
		if same := known.(weak.Pointer[Chart]).Value(); same != nil {
			return same, nil
		}
	}
	loaded, err := load(files)
	if err != nil {
		return nil, err
	}
	if loaded.Metadata.Type == "library" {
		return nil, fmt.Errorf("%s is a library chart, which cannot be installed", loaded.Name())
	}
	if err := checkDependencies(loaded); err != nil {
		return nil, err
	}
	assembled.name, assembled.version, assembled.appVersion = loaded.Name(), loaded.Metadata.Version, loaded.Metadata.AppVersion
	assembled.secrets = &redact.Secrets{}
	addDefaultSecrets(assembled.secrets, loaded)
	assembled.files = packFiles(files, dir)
	pointer := weak.Make(assembled)
	interned.Store(assembled.digest, pointer)
	runtime.AddCleanup(assembled, func(digest string) { interned.CompareAndDelete(digest, pointer) }, assembled.digest)
	return assembled, nil
}

func addDefaultSecrets(secrets *redact.Secrets, of *chart.Chart) {
	secrets.AddSensitive(of.Values)
	for _, subchart := range of.Dependencies() {
		addDefaultSecrets(secrets, subchart)
	}
}

// MaskDefaults has the secrets in the chart's default values masked in all that is said under the context.
func (c *Chart) MaskDefaults(ctx context.Context) { redact.From(ctx).Merge(c.secrets) }

// Digest covers the name and content of every file, and a version that WithVersion gave.
func (c *Chart) Digest() string { return c.digest }

// Name is that in the chart's metadata.
func (c *Chart) Name() string { return c.name }

// Version is that in the metadata of the loaded chart.
func (c *Chart) Version() string { return c.version }

// AppVersion is that in the chart's metadata.
func (c *Chart) AppVersion() string { return c.appVersion }

// WithVersion returns the chart with another version in its metadata. The two share their files.
func (c *Chart) WithVersion(version string) *Chart {
	changed := *c
	changed.version, changed.digest = version, digestOf([]File{{Name: c.digest, Data: []byte(version)}})
	return &changed
}

// WithValues returns the chart with other default values, and the version in its Chart.yaml.
func (c *Chart) WithValues(defaults map[string]any) (*Chart, error) {
	encoded, err := yaml.Marshal(defaults)
	if err != nil {
		return nil, err
	}
	files, err := c.files.unpack(c.files.entries...)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file File) bool { return file.Name == chartutil.ValuesfileName })
	return newChart(append(files, File{Name: chartutil.ValuesfileName, Data: encoded}), c.dir)
}

// Size is that of all the chart's files, in bytes.
func (c *Chart) Size() int64 { return c.files.size }

// File returns the content of one of the chart's files, or fails with fs.ErrNotExist.
func (c *Chart) File(name string) ([]byte, error) {
	entry, found := c.files.find(name)
	if !found {
		return nil, fs.ErrNotExist
	}
	files, err := c.files.unpack(entry)
	if err != nil {
		return nil, err
	}
	return files[0].Data, nil
}

// Load returns a copy for one use: Helm's actions change the chart they get.
func (c *Chart) Load() (*chart.Chart, error) {
	files, err := c.files.unpack(c.files.entries...)
	if err != nil {
		return nil, err
	}
	loaded, err := load(files)
	if err == nil {
		loaded.Metadata.Version = c.version
	}
	return loaded, err
}

func load(files []File) (*chart.Chart, error) {
	copies := make([]*File, len(files))
	for i, file := range files {
		copies[i] = &file
	}
	return loader.LoadFiles(copies)
}

func digestOf(files []File) string {
	sum := sha256.New()
	for _, file := range files {
		fmt.Fprintf(sum, "%d:%s%d:", len(file.Name), file.Name, len(file.Data))
		sum.Write(file.Data)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// tooDeep matches a file that makes a subchart beyond the limit. Helm loads no
// folder of charts/ whose name starts with "_" or ".".
var tooDeep = regexp.MustCompile(fmt.Sprintf(`^(charts/[^/_.][^/]*/){%d}Chart\.yaml$`, maxSubchartDepth+1))

// checkDepth counts all subcharts alike, whether they were folders, packages or
// dependencies.
func checkDepth(files []File) error {
	if slices.ContainsFunc(files, func(file File) bool { return tooDeep.MatchString(file.Name) }) {
		return errTooDeep
	}
	return nil
}

// checkDependencies refuses a chart that lacks a subchart it declares. Helm
// would render it all the same, and an upgrade would delete that subchart's
// objects.
func checkDependencies(parent *chart.Chart) error {
	for _, declared := range parent.Metadata.Dependencies {
		if !provides(parent, declared) {
			return fmt.Errorf("chart %s depends on %s %s, which is not in its charts/ folder",
				parent.Name(), declared.Name, declared.Version)
		}
	}
	return nil
}

// checkUnpackagedSubcharts finds a subchart that was committed without its own
// charts/ folder, which .gitignore often leaves out. A packaged subchart is not checked:
// it is as its author published it.
func checkUnpackagedSubcharts(files []File) error {
	for _, folder := range slices.Sorted(maps.Keys(subchartsIn(files))) {
		if wasPackaged(folder) {
			continue
		}
		own := filesIn(folder, files)
		loaded, err := load(own)
		if err == nil {
			err = cmp.Or(checkDependencies(loaded), checkUnpackagedSubcharts(own))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", folder, err)
		}
	}
	return nil
}

// provides reports whether Helm would render a subchart for the dependency.
// It goes by name alone, except that an alias needs a version that fits.
func provides(parent *chart.Chart, declared *chart.Dependency) bool {
	return slices.ContainsFunc(parent.Dependencies(), func(subchart *chart.Chart) bool {
		return subchart.Name() == declared.Name &&
			(declared.Alias == "" || chartutil.IsCompatibleRange(declared.Version, subchart.Metadata.Version))
	})
}
