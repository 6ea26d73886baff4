package metrics

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"
)

func TestHistogramsAreScrapedAsTheLibrarysAre(t *testing.T) {
	bounds := [bucketCount]float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
	description := prometheus.NewDesc("took", "Help.", []string{"key"}, nil)
	ours := &histograms[string]{bounds: bounds, described: description, labels: func(key string) (*prometheus.Desc, []string) { return description, []string{key} }}
	theirs := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "took", Help: "Help.", Buckets: bounds[:]}, []string{"key"})
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		key, took := strconv.Itoa(random.IntN(60)), time.Duration(random.IntN(24))*time.Second/2
		ours.observe(key, took)
		theirs.WithLabelValues(key).Observe(took.Seconds())
		if random.IntN(10) == 0 {
			ours.forget(key)
			theirs.DeleteLabelValues(key)
		}
	}
	want, err := testutil.CollectAndFormat(theirs, expfmt.TypeTextPlain, "took")
	require.NoError(t, err)
	got, err := testutil.CollectAndFormat(ours, expfmt.TypeTextPlain, "took")
	require.NoError(t, err)
	require.Contains(t, string(got), `le="+Inf"`)
	require.Equal(t, string(want), string(got))
}
