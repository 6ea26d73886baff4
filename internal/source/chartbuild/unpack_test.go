package chartbuild

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const chartYAML = "apiVersion: v2\nname: web\nversion: 1.0.0\n"

// pack makes a chart's archive, with a Chart.yaml unless one is given.
func pack(t *testing.T, files map[string]string) string {
	var archive bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	writer := tar.NewWriter(zipper)
	if _, given := files["Chart.yaml"]; !given {
		files["Chart.yaml"] = chartYAML
	}
	for name, content := range files {
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: "web/" + name, Size: int64(len(content)), Mode: 0o644}))
		_, err := writer.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	require.NoError(t, zipper.Close())
	return archive.String()
}

func TestChartFilesAsPeopleSaveThem(t *testing.T) {
	wide := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for _, save := range []func(string) string{
		wide, func(text string) string { return "\ufeff" + text }, func(text string) string { return "# about\r\n---\r\n" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		subchart := pack(t, map[string]string{"Chart.yaml": save(chartYAML), "values.yaml": save("")})
		assembled, err := FromArchive([]byte(pack(t, map[string]string{
			"Chart.yaml": save(chartYAML), "values.yaml": save("a: b\n"), "templates/a.yaml": save("kind: A"), "charts/web-1.0.0.tgz": subchart, "data.bin": wide("kept"),
		})))
		require.NoError(t, err)
		loaded, err := assembled.Load()
		require.NoError(t, err)
		require.Equal(t, []any{"web", "1.0.0", map[string]any{"a": "b"}, 1}, []any{loaded.Name(), loaded.Metadata.Version, loaded.Values, len(loaded.Dependencies())})
		require.True(t, bytes.HasSuffix(loaded.Templates[0].Data, []byte("kind: A")))
		require.Equal(t, wide("kept"), string(loaded.Files[0].Data))
	}
}

func TestEqualChartsShareMemory(t *testing.T) {
	assemble := func(content string) *Chart {
		assembled, err := FromArchive([]byte(pack(t, map[string]string{"a": content, "b": "", "c": ""})))
		require.NoError(t, err)
		return assembled
	}
	first := assemble("one")
	require.Same(t, first, assemble("one"))
	require.NotEqual(t, first.Digest(), assemble("two").Digest())
}

func TestRefusedArchives(t *testing.T) {
	nested := pack(t, map[string]string{})
	for range maxSubchartDepth + 1 {
		nested = pack(t, map[string]string{"charts/a.tgz": nested})
	}
	// Each is within Helm's limit for one archive.
	bombs, crowd, bomb := map[string]string{}, map[string]string{}, pack(t, map[string]string{"zeros": strings.Repeat("0", maxFileSize)})
	for i := range 21 {
		bombs[fmt.Sprintf("charts/%d.tgz", i)] = bomb
	}
	for i := range maxEntries {
		crowd[fmt.Sprint(i)] = ""
	}
	for cause, archive := range map[string]string{
		"not a .tgz archive":                     "<html>",
		"nested more than 10 deep":               nested,
		"larger than the limit of 100 MiB":       pack(t, bombs),
		"more than the limit of 20000 files":     pack(t, crowd),
		"references parent directory":            pack(t, map[string]string{"../../escape": ""}),
		"charts/db/values.yaml: line 2":          pack(t, map[string]string{"charts/db/values.yaml": "a: 1\nb: c: d\n"}),
		"library chart, which cannot be install": pack(t, map[string]string{"Chart.yaml": chartYAML + "type: library\n"}),
	} {
		_, err := FromArchive([]byte(archive))
		require.ErrorContains(t, err, cause)
	}
}
