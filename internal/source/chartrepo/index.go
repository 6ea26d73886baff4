package chartrepo

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/source/version"
)

const (
	maxIndexSize    = 256 << 20
	maxIndexEntries = 500_000
	maxEntrySize    = 1 << 20
	// smallIndex is the most that is parsed as one document, which takes some forty
	// times its size in memory. Only such an index may use flow style or anchors.
	smallIndex = 512 << 10
)

var errNoIndex = errors.New("it is not a Helm repository index")

// index is what the operator needs of an index.yaml: a few percent of its size.
type index struct {
	charts map[string][]indexEntry
	// skipped counts, for each chart, the entries that could not be read.
	skipped map[string]int
	entries int
	// conditions are the headers that ask for a newer index only.
	conditions http.Header
}

type indexEntry struct{ version, url, digest string }

func newIndex() *index { return &index{charts: map[string][]indexEntry{}, skipped: map[string]int{}} }

// add decodes one entry of a chart. An entry that cannot be read is only counted, so
// that one bad upload does not take the whole repository away.
func (x *index) add(chart string, node *yaml.Node) error {
	x.entries++
	if x.entries > maxIndexEntries {
		return fmt.Errorf("it has more than the limit of %d entries", maxIndexEntries)
	}
	var entry struct {
		Version, Digest string
		URLs            []string
	}
	if node.Decode(&entry) != nil || entry.Version == "" || len(entry.URLs) == 0 {
		x.skipped[chart]++
	} else {
		x.charts[chart] = append(x.charts[chart], indexEntry{entry.Version, entry.URLs[0], entry.Digest})
	}
	return nil
}

// addText is add for an entry that was cut out of a large index.
func (x *index) addText(chart string, text []byte) error {
	var node yaml.Node
	_ = yaml.Unmarshal(text, &node) // A syntax error leaves the node empty, and add skips it.
	return x.add(chart, &node)
}

func (x *index) find(chart, wanted string) (indexEntry, error) {
	entries := x.charts[chart]
	if len(entries)+x.skipped[chart] == 0 {
		return indexEntry{}, errors.New("the index has no chart of that name")
	}
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.version
	}
	best, err := version.Highest(versions, wanted)
	if skipped := x.skipped[chart]; err != nil && skipped > 0 {
		return indexEntry{}, fmt.Errorf("%w, and %d of its entries in the index cannot be read", err, skipped)
	} else if err != nil {
		return indexEntry{}, err
	}
	return entries[slices.Index(versions, best)], nil
}

// parseIndex reads an index.yaml, which may also be JSON. The YAML library parses every
// entry. It cannot stream, and gives up at the first syntax error, so an index that is
// large or broken is first cut into its entries.
func parseIndex(source io.Reader) (*index, error) {
	text := bufio.NewReaderSize(textfile.NewReader(source), smallIndex)
	start, err := text.Peek(smallIndex)
	isSmall := errors.Is(err, io.EOF)
	if err != nil && !isSmall {
		return nil, err
	}
	parsed := newIndex()
	var whole struct{ Entries map[string][]yaml.Node }
	switch {
	case isSmall && yaml.Unmarshal(start, &whole) == nil && whole.Entries != nil:
		for chart, nodes := range whole.Entries {
			for _, node := range nodes {
				_ = parsed.add(chart, &node) // So small a file cannot reach the limit on entries.
			}
		}
		return parsed, nil
	case bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")):
		return parsed, splitJSON(text, parsed.addText)
	}
	return parsed, splitYAML(text, parsed.addText)
}

// entryFunc receives one entry of a chart, as YAML that holds only its version, URLs
// and digest. The text is valid until the function returns.
type entryFunc func(chart string, text []byte) error
