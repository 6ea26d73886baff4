package chartrepo

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
)

var (
	entriesKey  = regexp.MustCompile(`^["']?entries["']?\s*:`)
	topLevelKey = regexp.MustCompile(`^["']?(apiVersion|entries|generated|serverInfo|publicKeys|annotations)["']?\s*:`)
	neededKey   = regexp.MustCompile(`^(["']?(version|urls|digest)["']?\s*:|\{)`)
)

// yamlSplitter goes by indentation alone. That is sound in block style, where whatever
// belongs to a value is indented further than its key.
type yamlSplitter struct {
	visit entryFunc
	// inEntries is set below the top-level key "entries", and found once that has been seen.
	inEntries bool
	found     bool

	chart string
	// The columns of a chart's name, of an entry's dash, and of an entry's keys.
	// Each is -1 until it has been seen.
	chartColumn, dashColumn, keyColumn int
	// needed is set while the lines belong to one of the fields that are kept in entry.
	inEntry, needed bool
	entry           []byte
}

// splitYAML cuts an index in YAML's block style into its entries.
func splitYAML(source io.Reader, visit entryFunc) error {
	p := &yamlSplitter{visit: visit, chartColumn: -1, dashColumn: -1}
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, maxEntrySize)
	for lines.Scan() {
		if err := p.take(lines.Bytes()); err != nil {
			return err
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("one of its lines is longer than the limit of %d MiB", maxEntrySize>>20)
	} else if err != nil {
		return err
	}
	if !p.found {
		return errNoIndex
	}
	return p.endEntry()
}

func (p *yamlSplitter) take(line []byte) error {
	text := bytes.TrimLeft(line, " ")
	column := len(line) - len(text)
	isItem := bytes.Equal(text, []byte("-")) || bytes.HasPrefix(text, []byte("- "))
	switch {
	case len(bytes.TrimSpace(text)) == 0 || text[0] == '#':
	case column == 0 && !topLevelKey.Match(text):
		// Some servers write a multi-line description without indenting it. Such a line
		// is no top-level key, so it does not end the entries.
	case column == 0:
		p.inEntries = entriesKey.Match(text)
		p.found = p.found || p.inEntries
		return p.endEntry()
	case !p.inEntries:
	case !isItem && (p.chartColumn < 0 || column <= p.chartColumn):
		return p.beginChart(text, column)
	case isItem && (p.dashColumn < 0 || column <= p.dashColumn):
		if err := p.endEntry(); err != nil {
			return err
		}
		p.inEntry, p.dashColumn, p.keyColumn, p.needed = true, column, -1, false
		// The first key shares the dash's line.
		if first := bytes.TrimLeft(text[1:], " "); len(first) > 0 {
			p.addLine(first, len(line)-len(first), false)
		}
	default:
		p.addLine(text, column, isItem)
	}
	return nil
}

func (p *yamlSplitter) beginChart(text []byte, column int) error {
	err := p.endEntry()
	p.chart, p.chartColumn, p.dashColumn = "", column, -1
	var heading map[string]yaml.Node
	if yaml.Unmarshal(text, &heading) == nil {
		for name := range heading {
			p.chart = name
		}
	}
	return err
}

func (p *yamlSplitter) addLine(text []byte, column int, isItem bool) {
	if p.keyColumn < 0 {
		p.keyColumn = column
	}
	if column <= p.keyColumn && !isItem {
		p.needed = neededKey.Match(text)
	}
	// A real version, URL list and digest are far shorter, so nothing of use is cut off.
	const longestFields = 8 << 10
	if p.inEntry && p.needed && len(p.entry) < longestFields {
		p.entry = append(p.entry, bytes.Repeat([]byte(" "), min(column, longestFields))...)
		p.entry = append(append(p.entry, text[:min(len(text), longestFields)]...), '\n')
	}
}

func (p *yamlSplitter) endEntry() error {
	if !p.inEntry {
		return nil
	}
	err := p.visit(p.chart, p.entry)
	p.inEntry, p.entry = false, p.entry[:0]
	return err
}
