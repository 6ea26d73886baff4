// Package monitoring reads the chart's alert rules and dashboard, and runs a
// Prometheus to try them on.
package monitoring
