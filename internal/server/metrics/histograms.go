package metrics

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// bucketCount is how many upper bounds each of the histograms has.
const bucketCount = 10

// histograms is a metric with a histogram for each key. Every release has several, and
// those of a HistogramVec would take as much memory as its HelmRelease. These keep only the
// counts, and make their labels at each scrape.
type histograms[K comparable] struct {
	bounds [bucketCount]float64
	// described is the form that the registry is told of. labels may return another.
	described *prometheus.Desc
	labels    func(K) (*prometheus.Desc, []string)

	mu     sync.Mutex
	series map[K]observations
}

// observations is one histogram.
type observations struct {
	// upTo counts those that are at most each bound.
	upTo  [bucketCount]uint32
	count uint32
	sum   float64
	// created is in nanoseconds since 1970.
	created int64
}

func (h *histograms[K]) observe(key K, took time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.series == nil {
		h.series = map[K]observations{}
	}
	seen, exists := h.series[key]
	if !exists {
		seen.created = time.Now().UnixNano()
	}
	seen.count++
	seen.sum += took.Seconds()
	first, _ := slices.BinarySearch(h.bounds[:], took.Seconds())
	for i := first; i < bucketCount; i++ {
		seen.upTo[i]++
	}
	h.series[key] = seen
}

func (h *histograms[K]) forget(key K) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.series, key)
}

func (h *histograms[K]) Describe(out chan<- *prometheus.Desc) { out <- h.described }

func (h *histograms[K]) Collect(out chan<- prometheus.Metric) {
	h.mu.Lock()
	all := maps.Clone(h.series)
	h.mu.Unlock()
	// A scrape holds all series at once, and most of them have the same counts.
	shared := map[[bucketCount]uint32][]*dto.Bucket{}
	to := newScrape(out)
	for key, seen := range all {
		if shared[seen.upTo] == nil {
			shared[seen.upTo] = h.buckets(seen)
		}
		description, labels := h.labels(key)
		to.sendHistogram(description, labels, &dto.Histogram{
			SampleCount: new(uint64(seen.count)), SampleSum: new(seen.sum), Bucket: shared[seen.upTo], CreatedTimestamp: timestamppb.New(time.Unix(0, seen.created)),
		})
	}
}

func (h *histograms[K]) buckets(seen observations) (buckets []*dto.Bucket) {
	for i, count := range seen.upTo {
		buckets = append(buckets, &dto.Bucket{UpperBound: &h.bounds[i], CumulativeCount: new(uint64(count))})
	}
	return buckets
}
