package rig

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const metricPrefix = "flux_helm_operator_"

// ErrNoSeries means that the operator answered, and exports no series with the
// name and labels that were asked for.
var ErrNoSeries = errors.New("there is no such series")

// Metric sums the series of one of the operator's own metrics that have all the
// given labels, each written as in the exposition: action="sync". If none does, the
// error is ErrNoSeries, so that a misspelt name cannot pass for a value of zero.
func (o *Operator) Metric(name string, labels ...string) (float64, error) {
	return o.RawMetric(metricPrefix+name, labels...)
}

// RawMetric is Metric by the whole name, for those of Go and of the process.
func (o *Operator) RawMetric(name string, labels ...string) (float64, error) {
	exposition, err := o.Request(http.MethodGet, "/metrics")
	if err != nil {
		return 0, err
	}
	return sumSeries(exposition, name, labels)
}

// NoMetric returns nil only if the operator answers and Metric finds no series. A
// series whose value is zero exists, and so is an error.
func (o *Operator) NoMetric(name string, labels ...string) error {
	sum, err := o.Metric(name, labels...)
	switch {
	case errors.Is(err, ErrNoSeries):
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf("%s%v exists, with the value %v", metricPrefix+name, labels, sum)
}

// sumSeries reads Prometheus's text format. It relies on the operator's label values,
// which are names and reasons, holding no spaces, commas or braces.
func sumSeries(exposition, name string, labels []string) (float64, error) {
	sum, found := 0.0, false
	for line := range strings.Lines(exposition) {
		series, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		family, labelList, _ := strings.Cut(strings.TrimSuffix(series, "}"), "{")
		if family != name {
			continue
		}
		present := strings.Split(labelList, ",")
		if slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(present, label) }) {
			continue
		}
		number, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return 0, fmt.Errorf("the value of %s: %w", series, err)
		}
		sum, found = sum+number, true
	}
	if !found {
		return 0, fmt.Errorf("%s%v: %w", name, labels, ErrNoSeries)
	}
	return sum, nil
}
