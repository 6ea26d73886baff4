package storage

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/chart"
	corev1 "k8s.io/api/core/v1"
)

// maxDecodedSize is far above what 1 MiB of real charts unpacks to.
const maxDecodedSize = 256 << 20

// A compressor is large, and making one costs more than using it.
var fastCompressors = sync.Pool{New: func() any { return newCompressor(gzip.BestSpeed) }}

func newCompressor(level int) *gzip.Writer {
	compressor, _ := gzip.NewWriterLevel(nil, level) // Fails only for an unknown level.
	return compressor
}

// encodeRecord writes Helm's format: JSON, gzip, base64. Helm always uses the
// slowest level of gzip. Here only a record that would not fit gets it.
func encodeRecord(release *Release) ([]byte, error) {
	return encodeWithin(release, corev1.MaxSecretSize)
}

func encodeWithin(release *Release, limit int) ([]byte, error) {
	plain, err := json.Marshal(release)
	if err != nil {
		return nil, err
	}
	fast := fastCompressors.Get().(*gzip.Writer)
	defer fastCompressors.Put(fast)
	encoded, err := compress(plain, fast)
	if err == nil && len(encoded) > limit {
		encoded, err = compress(plain, newCompressor(gzip.BestCompression))
	}
	if err == nil && len(encoded) > limit {
		return nil, fmt.Errorf("the release record would take %d KiB, and a Secret holds %d KiB; its largest parts are %s: "+
			"list what the chart does not need in .helmignore", len(encoded)>>10, limit>>10, largestParts(release))
	}
	return encoded, err
}

func compress(plain []byte, compressor *gzip.Writer) ([]byte, error) {
	var packed bytes.Buffer
	compressor.Reset(&packed)
	_, err := compressor.Write(plain)
	err = errors.Join(err, compressor.Close())
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), err
}

func largestParts(release *Release) string {
	const shown = 3
	parts := []*chart.File{{Name: "the rendered manifest", Data: []byte(release.Manifest)}}
	if values, err := json.Marshal(release.Values); err == nil {
		parts = append(parts, &chart.File{Name: "the values", Data: values})
	}
	parts = slices.Concat(parts, release.Chart.Files, release.Chart.Templates)
	slices.SortStableFunc(parts, func(a, b *chart.File) int { return len(b.Data) - len(a.Data) })
	var names []string
	for _, part := range parts[:min(shown, len(parts))] {
		names = append(names, fmt.Sprintf("%s (%d KiB)", part.Name, len(part.Data)>>10))
	}
	return strings.Join(names, ", ")
}

func decodeRecord(encoded []byte) (*Release, error) {
	plain, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return nil, err
	}
	// The oldest records are not compressed.
	if packed, err := gzip.NewReader(bytes.NewReader(plain)); err == nil {
		plain, err = io.ReadAll(io.LimitReader(packed, maxDecodedSize))
		if err != nil {
			return nil, err
		}
	}
	var release Release
	if err := json.Unmarshal(plain, &release); err != nil {
		return nil, err
	}
	if release.Info == (Info{}) || release.Chart == nil || release.Chart.Metadata == nil {
		return nil, errors.New("the record is incomplete")
	}
	return &release, nil
}
