package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ownership/admission"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

const (
	// certificateCheck also restores a caBundle that a new apply has wiped.
	certificateCheck = time.Minute
	certificateRetry = 5 * time.Second
)

type admissionOptions struct{ listen, certDir, configuration string }

func (o *admissionOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.listen, "admission-listen", "", "address for the admission webhook, such as :9443; off if empty")
	flags.StringVar(&o.certDir, "admission-cert-dir", "", "folder with its tls.crt and tls.key; by default the operator makes and renews them")
	flags.StringVar(&o.configuration, "admission-config", "helm-operator-admission",
		"name of the ValidatingWebhookConfiguration, and of the Secret, for a certificate that the operator makes")
}

// serve starts the webhook, if it is wanted.
func (o *admissionOptions) serve(ctx context.Context, loop *chartsync.Loop, restConfig *rest.Config, config chartsync.Config) (stop func(), err error) {
	if o.listen == "" {
		return func() {}, nil
	}
	certificate, err := o.certificateSource(ctx, restConfig, config)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return nil, fmt.Errorf("set --admission-listen to a free address: %w", err)
	}
	server := &http.Server{
		Handler: admission.Handler(loop, loop.Decode), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute,
		TLSConfig: &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate() }},
	}
	// Without it the API server lets everything pass, and the loop decides.
	go func() { _ = server.ServeTLS(listener, "", "") }()
	return func() { server.Close() }, nil
}

func (o *admissionOptions) certificateSource(ctx context.Context, restConfig *rest.Config, config chartsync.Config) (func() (*tls.Certificate, error), error) {
	if o.certDir != "" {
		if _, err := admission.Mounted(o.certDir); err != nil {
			return nil, fmt.Errorf("--admission-cert-dir must hold tls.crt and tls.key: %w", err)
		}
		return func() (*tls.Certificate, error) { return admission.Mounted(o.certDir) }, nil
	}
	clients, err := cluster.NewClients(restConfig)
	if err != nil {
		return nil, err
	}
	issuer := &admission.Issuer{Client: clients.Core, Configuration: o.configuration, Namespace: config.ClaimNamespace}
	go keepCertificate(ctx, issuer, config.Logger)
	return issuer.Certificate, nil
}

// keepCertificate only logs a failure: releases do not depend on the webhook.
func keepCertificate(ctx context.Context, issuer *admission.Issuer, logger log.Logger) {
	for ctx.Err() == nil {
		pause := certificateCheck
		if err := issuer.Ensure(ctx, time.Now()); err != nil && ctx.Err() == nil {
			_ = level.Warn(logger).Log("msg", "the admission webhook's certificate is not in order", "err", err)
			pause = certificateRetry
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
