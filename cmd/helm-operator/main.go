package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/helmoperator/helm-operator/internal/ui/cli"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// version is set by the linker for a release build.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	if code, handled := cli.Run(ctx, os.Args, buildVersion(), readFlags); handled {
		os.Exit(code)
	}
	opts, err := parseFlags(os.Args[1:], os.Getenv, os.Stdout)
	switch {
	case errors.Is(err, pflag.ErrHelp):
	case err != nil:
		exit(2, fmt.Errorf("%w (see --help)", err))
	case opts.printVersion:
		fmt.Println(buildVersion())
	default:
		if err := runDaemon(ctx, opts); err != nil {
			exit(1, err)
		}
	}
}

// readFlags tells the commands what the operator would make of a command line.
func readFlags(args []string, getenv func(string) string) (chartsync.Config, error) {
	opts, err := parseFlags(args, getenv, io.Discard)
	if err != nil {
		return chartsync.Config{}, err
	}
	return opts.loop, nil
}

func exit(code int, err error) {
	fmt.Fprintln(os.Stderr, "helm-operator:", strings.Join(strings.Fields(err.Error()), " "))
	os.Exit(code)
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
