package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/go-kit/log"
	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/ui/web"
	"github.com/helmoperator/helm-operator/internal/view"
)

func (a *app) uiCommand() *cobra.Command {
	var (
		listen   string
		lifetime time.Duration
		settings planOptions
	)
	command := &cobra.Command{
		Use: "ui", Short: "Serve a web page of the HelmReleases on this machine", Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		Long: "Serve a web page of the HelmReleases on this machine, and print a link that signs\nin once. It reads and acts with your kubeconfig, and needs nothing in the cluster.\n" +
			"Without -n it shows all namespaces that you may read.",
		Example: a.examples("$0 ui", "$0 ui --context live -n shop"),
		RunE: func(command *cobra.Command, _ []string) error {
			return a.serveUI(command.Context(), listen, lifetime, &settings)
		},
	}
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "loopback address; port 0 picks a free one")
	command.Flags().DurationVar(&lifetime, "session-lifetime", web.DefaultSessionLifetime, "how long a sign-in lasts")
	settings.addCacheFlag(command)
	settings.addOperatorFlags(command)
	return command
}

// loopbackAddress refuses all others: whoever signs in has the user's rights, and there is no TLS.
func loopbackAddress(listen string) (netip.AddrPort, error) {
	address, err := netip.ParseAddrPort(strings.Replace(listen, "localhost:", "127.0.0.1:", 1))
	if err != nil || !address.Addr().IsLoopback() {
		return address, fmt.Errorf("--listen: %q is not a loopback address such as 127.0.0.1:8080: to serve others, run the operator with --ui-listen", listen)
	}
	return address, nil
}

func (a *app) serveUI(ctx context.Context, listen string, lifetime time.Duration, settings *planOptions) error {
	if lifetime <= 0 {
		return errors.New("--session-lifetime must be greater than zero")
	}
	address, addressErr := loopbackAddress(listen)
	planning, planningErr := a.viewOptions(settings, &report{})
	clients, connectErr := a.connectToPlan()
	if err := cmp.Or(addressErr, CheckRenderFlags(settings.config), planningErr, connectErr); err != nil {
		return err
	}
	if err := clients.Core.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error(); err != nil {
		return fmt.Errorf("cannot reach the cluster: %w", err)
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return fmt.Errorf("set --listen to a free address: %w", err)
	}
	defer listener.Close()

	kubeconfig, _ := a.kubeconfig().RawConfig() // It has just been read.
	options := web.Options{
		Config: clients.Config, Cluster: cmp.Or(a.overrides.CurrentContext, kubeconfig.CurrentContext),
		APIs: a.api.chosen(), Namespace: a.overrides.Context.Namespace, HomeNamespace: a.namespace(), Operator: planning.Config,
		CommandLine: a.commandLine, SessionLifetime: lifetime, Logger: log.NewNopLogger(), Clock: clock.RealClock{},
	}
	bound := netip.AddrPortFrom(address.Addr(), uint16(listener.Addr().(*net.TCPAddr).Port))
	handler, err := web.NewLocal(ctx, options, bound, view.UserName(ctx, clients), func(link string) { a.out.printf("%s\n", link) })
	if err != nil {
		return err
	}
	a.err.printf("Open the link above. It works once. Ctrl-C stops the page.\n")
	return serveUntilDone(ctx, listener, handler)
}

// serveUntilDone waits for the requests that ctx has ended, since a plan removes its files on its way out.
func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(grace) // A browser's spare connection may outlast it.
	return nil
}
