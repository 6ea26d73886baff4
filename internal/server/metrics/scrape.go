package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// scrape makes one collector's series for one scrape. The registry holds all series at once, and many
// of their labels and values are equal. So the series share those, which saves memory.
type scrape struct {
	out    chan<- prometheus.Metric
	pairs  map[[2]string]*dto.LabelPair
	gauges map[float64]*dto.Gauge
}

func newScrape(out chan<- prometheus.Metric) scrape {
	return scrape{out, map[[2]string]*dto.LabelPair{}, map[float64]*dto.Gauge{}}
}

func (s scrape) sendGauge(description *prometheus.Desc, labels []string, value float64) {
	if s.gauges[value] == nil {
		s.gauges[value] = &dto.Gauge{Value: &value}
	}
	s.out <- series{description: description, labels: s.labelPairs(description, labels), gauge: s.gauges[value]}
}

func (s scrape) sendHistogram(description *prometheus.Desc, labels []string, histogram *dto.Histogram) {
	s.out <- series{description: description, labels: s.labelPairs(description, labels), histogram: histogram}
}

func (s scrape) labelPairs(description *prometheus.Desc, values []string) []*dto.LabelPair {
	pairs := prometheus.MakeLabelPairs(description, values)
	for i, pair := range pairs {
		key := [2]string{pair.GetName(), pair.GetValue()}
		if s.pairs[key] == nil {
			s.pairs[key] = pair
		}
		pairs[i] = s.pairs[key]
	}
	return pairs
}

// series is a gauge or a histogram on its way to the registry.
type series struct {
	description *prometheus.Desc
	labels      []*dto.LabelPair
	gauge       *dto.Gauge
	histogram   *dto.Histogram
}

func (s series) Desc() *prometheus.Desc { return s.description }

func (s series) Write(out *dto.Metric) error {
	out.Label, out.Gauge, out.Histogram = s.labels, s.gauge, s.histogram
	return nil
}
