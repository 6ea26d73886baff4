package chartrepo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/helmoperator/helm-operator/internal/source/values"
	"github.com/helmoperator/helm-operator/internal/source/version"
)

const (
	maxIndexSize    = 256 << 20
	maxIndexEntries = 500_000
	// smallIndex is the most that is parsed as one document, which takes some
	// forty times its size. It allows for every form of YAML.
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

// storedEntry is the part of an entry that is decoded.
type storedEntry struct {
	Version string   `json:"version" yaml:"version"`
	URLs    []string `json:"urls"    yaml:"urls"`
	Digest  string   `json:"digest"  yaml:"digest"`
}

func newIndex() *index { return &index{charts: map[string][]indexEntry{}, skipped: map[string]int{}} }

// add takes in one entry, or the failure to decode it, which spoils no other.
func (x *index) add(chart string, entry storedEntry, err error) error {
	if x.entries++; x.entries > maxIndexEntries {
		return fmt.Errorf("it has more than the limit of %d entries", maxIndexEntries)
	}
	if err != nil || entry.Version == "" || len(entry.URLs) == 0 {
		x.skipped[chart]++
	} else {
		x.charts[chart] = append(x.charts[chart], indexEntry{entry.Version, entry.URLs[0], entry.Digest})
	}
	return nil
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

// parseIndex reads a large index as a stream, one entry at a time.
func parseIndex(source io.Reader) (*index, error) {
	start, err := io.ReadAll(io.LimitReader(source, smallIndex))
	if err != nil {
		return nil, err
	}
	if small := len(start) < smallIndex; small {
		start = values.Text(start)
		if parsed, ok := parseWhole(start); ok {
			return parsed, nil
		}
	}
	start = bytes.TrimPrefix(start, []byte("\ufeff"))
	source = io.MultiReader(bytes.NewReader(start), source)
	if bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		return parseJSON(source)
	}
	return parseLines(source)
}

func parseWhole(text []byte) (*index, bool) {
	var document struct {
		Entries map[string][]yaml.Node `yaml:"entries"`
	}
	if yaml.Unmarshal(text, &document) != nil || document.Entries == nil {
		return nil, false
	}
	parsed := newIndex()
	for chart, nodes := range document.Entries {
		for _, node := range nodes {
			var entry storedEntry
			err := node.Decode(&entry)
			_ = parsed.add(chart, entry, err) // So small a file cannot reach the limit.
		}
	}
	return parsed, true
}

// budgeted fails on a value that is far above maxEntrySize. The margin is for
// what the decoder reads ahead.
type budgeted struct {
	source io.Reader
	spent  int
}

func (b *budgeted) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	if b.spent += n; b.spent > 4*maxEntrySize {
		return 0, fmt.Errorf("one of its entries is larger than the limit of %d MiB", maxEntrySize>>20)
	}
	return n, err
}

// jsonWalker goes through what `helm repo index --json` writes.
type jsonWalker struct {
	*json.Decoder
	budget *budgeted
}

func parseJSON(source io.Reader) (*index, error) {
	budget := &budgeted{source: source}
	w, parsed, found := jsonWalker{json.NewDecoder(budget), budget}, newIndex(), false
	err := w.each(func(key string) error {
		if key != "entries" {
			return w.Decode(new(json.RawMessage))
		}
		found = true
		return w.each(func(chart string) error {
			return w.each(func(string) error {
				var entry storedEntry
				err := w.Decode(&entry)
				if _, misshapen := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !misshapen {
					return err
				}
				return parsed.add(chart, entry, err)
			})
		})
	})
	if _, garbled := errors.AsType[*json.SyntaxError](err); garbled || (err == nil && !found) {
		err = errNoIndex
	}
	return parsed, err
}

// each calls visit before every value of the next object or array. It passes
// over any other value.
func (w jsonWalker) each(visit func(key string) error) error {
	opening, err := w.Token()
	if _, nested := opening.(json.Delim); err != nil || !nested {
		return err
	}
	for w.More() {
		w.budget.spent = 0
		var key json.Token
		if opening == json.Delim('{') {
			if key, err = w.Token(); err != nil {
				return err
			}
		}
		name, _ := key.(string)
		if err := visit(name); err != nil {
			return err
		}
	}
	_, err = w.Token()
	return err
}
