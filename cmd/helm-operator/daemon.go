package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmoperator/helm-operator/internal/base/cachedir"
	"github.com/helmoperator/helm-operator/internal/base/logging"
	"github.com/helmoperator/helm-operator/internal/server/httpapi"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// gcPercent lets the heap grow by half between collections, where Go's default
// lets it double. Memory is what a mostly idle daemon is charged for.
const gcPercent = 50

// runDaemon wires the operator up and runs it until ctx ends.
func runDaemon(ctx context.Context, o *options) error {
	logger, err := logging.New(os.Stderr, o.logFormat)
	if err != nil {
		return err
	}
	logging.CaptureLibraries(logger)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	restConfig, err := o.connection()
	if err != nil {
		return err
	}
	unlock, err := cachedir.Lock(o.loop.CacheDir, func(err error) {
		_ = level.Warn(logger).Log("msg", "--cache-dir was removed, and cannot be locked again", "err", err)
	})
	if err != nil {
		return err
	}
	defer unlock()

	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	o.loop.Logger, o.loop.Metrics = logger, registry
	loop, err := chartsync.New(restConfig, o.loop)
	if err != nil {
		return err
	}
	if err := loop.Check(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return fmt.Errorf("set --listen to a free address: %w", err)
	}
	server := &http.Server{Handler: httpapi.Handler(loop, registry, o.webhookSecretFile), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute}
	defer server.Close()
	// If this ever stops, the liveness probe restarts the operator.
	go func() { _ = server.Serve(listener) }()

	stopAdmission, err := o.admission.serve(ctx, loop, restConfig, o.loop)
	if err != nil {
		return err
	}
	defer stopAdmission()

	_ = level.Info(logger).Log("msg", "started", "version", buildVersion(), "listen", listener.Addr().String(),
		"claim_namespace", o.loop.ClaimNamespace)
	if err := loop.Run(ctx); err != nil {
		return err
	}
	return level.Info(logger).Log("msg", "stopped")
}

// connection finds the cluster, and with it the default namespace for claims.
func (o *options) connection() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig
	overrides := &clientcmd.ConfigOverrides{}
	overrides.ClusterInfo.Server = o.master
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)

	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: pass --kubeconfig, or run in a pod with a ServiceAccount")
	}
	if err == nil && o.loop.ClaimNamespace == "" {
		o.loop.ClaimNamespace, _, err = loader.Namespace()
	}
	if err != nil {
		return nil, fmt.Errorf("check --kubeconfig: %w", err)
	}
	config.QPS, config.Burst = o.qps, o.burst
	return config, nil
}
