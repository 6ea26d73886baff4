package chartbuild

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"io"
	"path"
	"regexp"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/helmoperator/helm-operator/internal/source/values"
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

// errPadded is data after the end of an archive, which Helm never reads.
var errPadded = errors.New("it has data after the end of the archive: package it again, or set spec.chart.skipDigestCheck to use it as it is")

// budget is what one chart, with all of its subcharts, may still take.
type budget struct {
	bytes, entries int
	// depth is 0 while the chart itself is read, 1 for its subcharts, and so on.
	depth        int
	allowPadding bool
	// dir and onGrowth are set by KeepIn and OnGrowth.
	dir      string
	onGrowth func(size int)
}

// Option changes how a chart is assembled.
type Option func(*budget)

// AllowPadding says whether an archive may have data after its end.
func AllowPadding(allow bool) Option { return func(b *budget) { b.allowPadding = allow } }

// KeepIn names a folder for the files of a large chart, which are otherwise kept in memory.
func KeepIn(dir string) Option { return func(b *budget) { b.dir = dir } }

// OnGrowth has fn told how large the chart has become, before more of it is read. fn may block.
func OnGrowth(fn func(size int)) Option { return func(b *budget) { b.onGrowth = fn } }

func newBudget(options []Option) *budget {
	b := &budget{bytes: maxChartSize, entries: maxEntries, onGrowth: func(int) {}}
	for _, option := range options {
		option(b)
	}
	return b
}

func (b *budget) spend(bytes, entries int) error {
	b.bytes -= bytes
	if b.bytes < 0 {
		return fmt.Errorf("unpacked, the chart is larger than the limit of %d MiB", maxChartSize>>20)
	}
	b.entries -= entries
	if b.entries < 0 {
		return fmt.Errorf("the chart has more than the limit of %d files and folders", maxEntries)
	}
	b.onGrowth(maxChartSize - b.bytes)
	return nil
}

// FromArchive assembles a packaged chart.
func FromArchive(archive []byte, options ...Option) (*Chart, error) {
	b := newBudget(options)
	files, err := b.unpack(archive)
	if err == nil {
		err = checkDepth(files)
	}
	if err != nil {
		return nil, err
	}
	return newChart(files, b.dir)
}

// inSubchart runs read one level of subcharts further down.
func (b *budget) inSubchart(read func() ([]File, error)) ([]File, error) {
	if b.depth == maxSubchartDepth {
		return nil, errTooDeep
	}
	b.depth++
	defer func() { b.depth-- }()
	return read()
}

func (b *budget) unpackSubchart(archive []byte) ([]File, error) {
	return b.inSubchart(func() ([]File, error) { return b.unpack(archive) })
}

// measure takes an archive's unpacked size from the budget, before Helm unpacks it. Helm's
// own limits are not enough: they hold for each archive alone, and count no empty files.
func (b *budget) measure(archive []byte) error {
	rest := bytes.NewReader(archive)
	unzipped, err := gzip.NewReader(rest)
	if err != nil {
		return errors.New("it is not a .tgz archive")
	}
	// A gzip file may be several streams in a row. Bytes after the last stream are padding.
	for {
		unzipped.Multistream(false)
		size, err := io.Copy(io.Discard, io.LimitReader(unzipped, int64(b.bytes)+1))
		err = cmp.Or(b.spend(int(size), 0), err)
		if err != nil || rest.Len() == 0 {
			return err
		}
		if unzipped.Reset(rest) != nil {
			break
		}
	}
	if b.allowPadding {
		return nil
	}
	return errPadded
}

// unpack returns an archive's files, after prepare.
func (b *budget) unpack(archive []byte) ([]File, error) {
	if err := b.measure(archive); err != nil {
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
			subchart, err := b.unpackSubchart(file.Data)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name, err)
			}
			prepared = append(prepared, under(strings.TrimSuffix(file.Name, ".tgz")+unpackedSuffix, subchart)...)
			continue
		case settingsFile.MatchString(file.Name):
			file.Data = textfile.Decode(file.Data)
			if err := values.Check(file.Data); err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name, err)
			}
		case textFile.MatchString(file.Name):
			file.Data = textfile.Decode(file.Data)
		}
		prepared = append(prepared, file)
	}
	return prepared, nil
}

// filesIn returns the files of a folder, whose name ends in a slash, named from there.
func filesIn(folder string, files []File) (own []File) {
	for _, file := range files {
		if name, inside := strings.CutPrefix(file.Name, folder); inside {
			own = append(own, File{Name: name, Data: file.Data})
		}
	}
	return own
}

func under(dir string, files []File) []File {
	for i := range files {
		files[i].Name = path.Join(dir, files[i].Name)
	}
	return files
}
