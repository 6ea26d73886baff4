package assemble

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/helmoperator/helm-operator/internal/values"
)

// unpackedSuffix ends the folder that stands in for a packaged subchart.
const unpackedSuffix = ".tgz.d"

// These match at any depth of subcharts.
var (
	packagedSubchart = regexp.MustCompile(`^(charts/[^/]+/)*charts/[^/_.][^/]*\.tgz$`)
	settingsFile     = regexp.MustCompile(`^(charts/[^/_.][^/]*/)*(Chart\.(yaml|lock)|requirements\.(yaml|lock)|values\.yaml)$`)
	textFile         = regexp.MustCompile(`^(charts/[^/]+/)*((templates|crds)/.*|values\.schema\.json)$`)
)

var errTooDeep = fmt.Errorf("subcharts are nested more than %d deep, or depend on each other", maxSubchartDepth)

// budget is what one chart, with all of its subcharts, may still take.
type budget struct{ bytes, entries, depth int }

func newBudget() *budget { return &budget{bytes: maxChartSize, entries: maxEntries} }

func (b *budget) spend(bytes, entries int) error {
	if b.bytes -= bytes; b.bytes < 0 {
		return fmt.Errorf("unpacked, the chart is larger than the limit of %d MiB", maxChartSize>>20)
	}
	if b.entries -= entries; b.entries < 0 {
		return fmt.Errorf("the chart has more than the limit of %d files and folders", maxEntries)
	}
	return nil
}

// FromArchive assembles a packaged chart.
func FromArchive(archive []byte) (*Chart, error) {
	files, err := newBudget().unpack(archive)
	if err != nil {
		return nil, err
	}
	return newChart(files)
}

// unpack returns an archive's files, made ready.
func (b *budget) unpack(archive []byte) ([]File, error) {
	if b.depth++; b.depth > maxSubchartDepth {
		return nil, errTooDeep
	}
	defer func() { b.depth-- }()
	// Helm's own limits hold for each archive alone, and count no empty files.
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, errors.New("it is not a .tgz archive")
	}
	size, err := io.Copy(io.Discard, io.LimitReader(unzipped, int64(b.bytes)+1))
	if err := cmp.Or(b.spend(int(size), 0), err); err != nil {
		return nil, err
	}
	unpacked, err := loader.LoadArchiveFiles(bytes.NewReader(archive))
	if err := cmp.Or(err, b.spend(0, len(unpacked))); err != nil {
		return nil, err
	}
	files := make([]File, len(unpacked))
	for i, file := range unpacked {
		files[i] = *file
	}
	return b.prepare(files)
}

// prepare turns packaged subcharts into folders, so that they are bounded and
// unpacked once, and the files that Helm parses into clean UTF-8.
func (b *budget) prepare(files []File) ([]File, error) {
	var prepared []File
	for _, file := range files {
		switch {
		case packagedSubchart.MatchString(file.Name):
			subchart, err := b.unpack(file.Data)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name, err)
			}
			prepared = append(prepared, under(strings.TrimSuffix(file.Name, ".tgz")+unpackedSuffix, subchart)...)
			continue
		case settingsFile.MatchString(file.Name):
			file.Data = values.Text(file.Data)
			if err := values.Check(file.Data); err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name, err)
			}
		case textFile.MatchString(file.Name):
			file.Data = values.Text(file.Data)
		}
		prepared = append(prepared, file)
	}
	return prepared, nil
}

func under(dir string, files []File) []File {
	for i := range files {
		files[i].Name = path.Join(dir, files[i].Name)
	}
	return files
}
