package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmoperator/helm-operator/internal/base/cachedir"
	"github.com/helmoperator/helm-operator/internal/base/logging"
	"github.com/helmoperator/helm-operator/internal/server/metrics"
	"github.com/helmoperator/helm-operator/internal/server/notify"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// logLevels are helm-controller's. What it logs as an error, such as a failed upgrade, is
// a warning here. The operator has no lines below info.
var logLevels = map[string]level.Option{
	"error": level.AllowWarn(), "warn": level.AllowWarn(), "info": level.AllowAll(), "debug": level.AllowAll(), "trace": level.AllowAll(),
}

// runDaemon wires the operator up and runs it until ctx ends.
func runDaemon(ctx context.Context, o *options) error {
	logger, err := logging.New(os.Stderr, o.logFormat)
	if err != nil {
		return err
	}
	logger = level.NewFilter(logger, logLevels[o.logLevel])
	logging.CaptureLibraries(logger)
	if os.Getenv("GOGC") == "" {
		go paceGC(ctx)
	}
	o.loop.MemoryLimit = memoryLimit(debug.SetMemoryLimit(-1), os.DirFS("/")) // A negative limit only reads the present one.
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
	if o.loop.FluxV2.EventsAddr != "" {
		o.loop.FluxV2.OnEventDropped = metrics.RegisterDroppedEvents(registry)
	}
	if o.receivers != nil {
		sender := notify.Start(o.receivers, notify.Options{Logger: logger, Metrics: registry, Transport: notify.NewTransport(o.loop.AllowLinkLocal)})
		defer sender.Stop()
		o.loop.Notify = sender.Notify
	}
	loop, err := chartsync.New(restConfig, o.loop)
	if err != nil {
		return err
	}
	if err := loop.Check(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	page, err := o.ui.endpoints(ctx, restConfig, o.loop)
	if err != nil {
		return err
	}
	bound, stopServers, err := serve(append(o.endpoints(loop, registry), page...))
	if err != nil {
		return err
	}
	defer stopServers()

	stopAdmission, err := o.admission.serve(ctx, loop, restConfig, o.loop)
	if err != nil {
		return err
	}
	defer stopAdmission()

	_ = level.Info(logger).Log(slices.Concat([]any{"msg", "started", "version", buildVersion()}, bound, []any{"claim_namespace", o.loop.ClaimNamespace})...)
	for _, notice := range o.notices {
		_ = level.Info(logger).Log("msg", notice)
	}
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
