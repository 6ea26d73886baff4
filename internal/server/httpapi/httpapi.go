package httpapi

import (
	"io"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Operator is what the routes act on.
type Operator interface {
	Ready() bool
	SyncGit()
	SyncRepository(urls ...string) (mirrors int)
}

// Handler returns the routes. The webhook is off without a secret.
func Handler(operator Operator, metrics prometheus.Gatherer, webhookSecretFile string) http.Handler {
	mux := http.NewServeMux()
	addMetrics(mux, metrics)
	addProbes(mux, operator)
	mux.HandleFunc("POST /api/v1/sync-git", func(w http.ResponseWriter, _ *http.Request) {
		operator.SyncGit()
		ok(w)
	})
	mux.Handle("POST /api/v1/webhook", webhook{operator, webhookSecretFile})
	return mux
}

// MetricsHandler has only /metrics, for a port that Flux's NetworkPolicy opens to every namespace.
func MetricsHandler(metrics prometheus.Gatherer) http.Handler {
	mux := http.NewServeMux()
	addMetrics(mux, metrics)
	return mux
}

// ProbeHandler has only /healthz and /readyz.
func ProbeHandler(operator Operator) http.Handler {
	mux := http.NewServeMux()
	addProbes(mux, operator)
	return mux
}

func addMetrics(mux *http.ServeMux, metrics prometheus.Gatherer) {
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
}

func addProbes(mux *http.ServeMux, operator Operator) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { ok(w) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !operator.Ready() {
			http.Error(w, "not watching the cluster", http.StatusServiceUnavailable)
			return
		}
		ok(w)
	})
}

func ok(w http.ResponseWriter) { _, _ = io.WriteString(w, "OK") }
