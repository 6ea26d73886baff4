package main

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmoperator/helm-operator/internal/server/httpapi"
)

// endpoint is an address, the flag that sets it, and what is served there.
type endpoint struct {
	flag, address string
	handler       http.Handler
}

// endpoints are --listen and, for Flux 2, helm-controller's two.
func (o *options) endpoints(operator httpapi.Operator, metrics prometheus.Gatherer) []endpoint {
	endpoints := []endpoint{{"listen", o.listen, httpapi.Handler(operator, metrics, o.webhookSecretFile)}}
	for _, extra := range []endpoint{
		{"metrics-addr", o.helmController.metricsAddr, httpapi.MetricsHandler(metrics)},
		{"health-addr", o.helmController.healthAddr, httpapi.ProbeHandler(operator)},
	} {
		if o.actsOnFluxV2() && extra.address != "" && extra.address != "0" {
			endpoints = append(endpoints, extra)
		}
	}
	return endpoints
}

// serve listens on all endpoints, or on none. bound has the addresses, as fields for the log.
func serve(endpoints []endpoint) (bound []any, stop func(), err error) {
	var servers []*http.Server
	stop = func() {
		for _, server := range servers {
			server.Close()
		}
	}
	for _, each := range endpoints {
		listener, err := net.Listen("tcp", each.address)
		if err != nil {
			stop()
			return nil, nil, fmt.Errorf("set --%s to a free address: %w", each.flag, err)
		}
		server := &http.Server{Handler: each.handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute}
		servers = append(servers, server)
		bound = append(bound, strings.ReplaceAll(each.flag, "-", "_"), listener.Addr().String())
		// If the probes' server ever stops, the liveness probe restarts the operator.
		go func() { _ = server.Serve(listener) }()
	}
	return bound, stop, nil
}
