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

const maxEntrySize = 1 << 20

var (
	entriesKey  = regexp.MustCompile(`^["']?entries["']?\s*:`)
	topLevelKey = regexp.MustCompile(`^["']?(apiVersion|entries|generated|serverInfo|publicKeys|annotations)["']?\s*:`)
	neededKey   = regexp.MustCompile(`^(["']?(version|urls|digest)["']?\s*:|\{)`)
)

// lineParser splits a YAML index in block style by its indentation, and hands
// the YAML parser only the three needed fields of one entry at a time. That is
// sound because whatever belongs to a value is indented further than its key.
type lineParser struct {
	parsed    *index
	inEntries bool
	found     bool

	chart string
	// The columns of a chart's name, of an entry's dash, and of an entry's keys.
	// Each is -1 until it has been seen.
	chartColumn, dashColumn, keyColumn int
	inEntry, needed                    bool
	entry                              []byte
}

func parseLines(source io.Reader) (*index, error) {
	p := &lineParser{parsed: newIndex(), chartColumn: -1, dashColumn: -1}
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, maxEntrySize)
	for lines.Scan() {
		if err := p.take(lines.Bytes()); err != nil {
			return nil, err
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, fmt.Errorf("one of its lines is longer than the limit of %d MiB", maxEntrySize>>20)
	} else if err != nil {
		return nil, err
	}
	if !p.found {
		return nil, errNoIndex
	}
	return p.parsed, p.endEntry()
}

func (p *lineParser) take(line []byte) error {
	text := bytes.TrimLeft(line, " ")
	column := len(line) - len(text)
	isItem := bytes.Equal(text, []byte("-")) || bytes.HasPrefix(text, []byte("- "))
	switch {
	case len(bytes.TrimSpace(text)) == 0 || text[0] == '#':
	case column == 0 && !topLevelKey.Match(text):
		// A text that runs on without its indentation does not end the entries.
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

func (p *lineParser) beginChart(text []byte, column int) error {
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

func (p *lineParser) addLine(text []byte, column int, isItem bool) {
	if p.keyColumn < 0 {
		p.keyColumn = column
	}
	if column <= p.keyColumn && !isItem {
		p.needed = neededKey.Match(text)
	}
	// Real ones are short, so what is cut off here was of no use.
	const longestFields = 8 << 10
	if p.inEntry && p.needed && len(p.entry) < longestFields {
		p.entry = append(p.entry, bytes.Repeat([]byte(" "), min(column, longestFields))...)
		p.entry = append(append(p.entry, text[:min(len(text), longestFields)]...), '\n')
	}
}

func (p *lineParser) endEntry() error {
	if !p.inEntry {
		return nil
	}
	var entry storedEntry
	err := yaml.Unmarshal(p.entry, &entry)
	p.inEntry, p.entry = false, p.entry[:0]
	return p.parsed.add(p.chart, entry, err)
}
