package chartrepo

import (
	"encoding/json"
	"fmt"
	"golang.org/x/text/encoding/unicode"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	yamlv3 "go.yaml.in/yaml/v3"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/repo"
	"sigs.k8s.io/yaml"
)

// awkward are texts that look like the structure around them.
var awkward = []string{
	"plain", "- version: 9.9.9", "entries:\n  other:\n  - version: 6.6.6\n    urls:\n    - x\n", "# comment", " leading", "a: b",
	strings.Repeat("a long line that will be folded ", 9), "\n\n\nversion: 7\n\n", "{", "1.10", "\"quoted\" 'twice'",
}

// TestSplittingAnIndexChangesNoEntry writes random indexes with Helm's own types.
func TestSplittingAnIndexChangesNoEntry(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	text := func() string { return awkward[random.IntN(len(awkward))] }
	for range 100 {
		file, want := repo.NewIndexFile(), map[string][]indexEntry{}
		for i := range random.IntN(8) + 1 {
			name := []string{"web", "db", "123", "version"}[random.IntN(4)]
			entry := &repo.ChartVersion{Digest: fmt.Sprint(random.Uint64()), URLs: []string{"charts/" + name + " " + fmt.Sprint(i) + ".tgz", "mirror"}, Metadata: &chart.Metadata{
				Name: name, Version: fmt.Sprintf("1.%d", i*10), Description: text(), Keywords: []string{text()},
				Annotations: map[string]string{"version": text()}, Dependencies: []*chart.Dependency{{Name: "sub", Version: "5.5.5"}},
			}}
			file.Entries[name], want[name] = append(file.Entries[name], entry), append(want[name], indexEntry{entry.Version, entry.URLs[0], entry.Digest})
		}
		helmStyle, err := yaml.Marshal(file)
		require.NoError(t, err)
		asJSON, err := json.Marshal(file)
		require.NoError(t, err)
		var generic map[string]any
		require.NoError(t, json.Unmarshal(asJSON, &generic))
		indented, err := yamlv3.Marshal(generic)
		require.NoError(t, err)

		for form, parse := range map[string]func(io.Reader) (*index, error){
			string(helmStyle): splitWith(splitYAML), "---\r\n" + strings.ReplaceAll(string(helmStyle), "\n", "\r\n"): splitWith(splitYAML),
			string(indented): splitWith(splitYAML), string(asJSON): splitWith(splitJSON), "\ufeff" + string(helmStyle): parseIndex, " " + string(asJSON): parseIndex,
		} {
			parsed, err := parse(strings.NewReader(form))
			require.NoError(t, err, form)
			require.Equal(t, want, parsed.charts, form)
		}
	}
}

var spoilt = []string{
	"entries:\n  other:\n  - description: \"runs\nNote: on\n    version: 1.0.0\n  web:\n  - version: [\n  - version: 1.0.0\n    urls: [b]\n",
	"entries:\n  web:\n  - version: [unclosed\n    urls: [a]\n  - {version: 1.0.0, urls: [b]}\n  -\n    version: 2.0.0\n  other:\n  - : :\n",
	"entries:\n  web:\n  - version: {a: b}\n    urls: [a]\n  - null\n  - version: 1.0.0\n    urls: [b]\n",
	`{"entries": {"web": [{"version": 2, "urls": ["a"]}, null, {"version": "1.0.0", "urls": ["b"]}], "other": null}}`,
}

func TestBadEntrySpoilsNoOther(t *testing.T) {
	for _, text := range spoilt {
		for _, padding := range []int{0, smallIndex} {
			parsed, err := parseIndex(strings.NewReader(text + strings.Repeat("\n", padding)))
			require.NoError(t, err)
			found, err := parsed.find("web", "1.x")
			require.NoError(t, err, text)
			require.Equal(t, "b", found.url)
			_, err = parsed.find("web", "3.0.0")
			require.ErrorContains(t, err, "of its entries in the index cannot be read")
		}
	}
}

func TestRefusedIndexes(t *testing.T) {
	for text, cause := range map[string]string{
		"<html>Sign in</html>": "not a Helm repository index", "": "not a Helm repository index", `{"error": "no"}`: "not a Helm repository index",
		"entries:\n  a: " + strings.Repeat("x", 2<<20):        "longer than the limit",
		`{"entries": {"a": ["` + strings.Repeat("x", 8<<20):   "larger than the limit",
		`{"entries": {"a": [` + strings.Repeat("0,", 600_000): "more than the limit of 500000 entries",
	} {
		_, err := parseIndex(strings.NewReader(text))
		require.ErrorContains(t, err, cause)
	}
}

func splitWith(split func(io.Reader, entryFunc) error) func(io.Reader) (*index, error) {
	return func(source io.Reader) (*index, error) {
		parsed := newIndex()
		return parsed, split(source, parsed.addText)
	}
}

func TestSizeDoesNotChangeWhatAnIndexMeans(t *testing.T) {
	const block = "entries:\n  web:\n  - version: 1.10\n    urls: [a/b]\n"
	toUTF16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, text := range []string{block, `{"entries": {"web": [{"version": 1.10, "urls": ["a\/b"], "description": "\ud83d\ude00"}]}}`} {
		for _, padding := range []int{0, smallIndex} {
			padded := text + strings.Repeat("\n", padding)
			wide, err := toUTF16.String(padded)
			require.NoError(t, err)
			for _, saved := range []string{padded, "\ufeff" + padded, wide} {
				parsed, err := parseIndex(strings.NewReader(saved))
				require.NoError(t, err, text)
				require.Equal(t, []indexEntry{{version: "1.10", url: "a/b"}}, parsed.charts["web"], text)
			}
		}
	}
}

func TestSmallIndexMayUseAnchors(t *testing.T) {
	parsed, err := parseIndex(strings.NewReader("entries:\n  old: &versions\n  - {version: 1.0.0, urls: [a]}\n  renamed: *versions\n"))
	require.NoError(t, err)
	require.Equal(t, []indexEntry{{version: "1.0.0", url: "a"}}, parsed.charts["renamed"])
}

func FuzzIndex(f *testing.F) {
	for _, text := range spoilt {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(io.Reader) (*index, error){parseIndex, splitWith(splitYAML), splitWith(splitJSON)} {
			parsed, err := parse(strings.NewReader(text))
			if err != nil {
				continue
			}
			for name := range parsed.charts {
				if found, err := parsed.find(name, ""); err == nil {
					require.Contains(t, parsed.charts[name], found)
				}
			}
		}
	})
}
