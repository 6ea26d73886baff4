package logging

import (
	"context"
	"fmt"
	"io"
	stdlog "log"
	"regexp"
	"strings"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/helmoperator/helm-operator/internal/base/redact"
)

// New returns a logger in the given format: "fmt" (logfmt) or "json".
func New(out io.Writer, format string) (log.Logger, error) {
	var logger log.Logger
	switch format {
	case "fmt":
		logger = log.NewLogfmtLogger(log.NewSyncWriter(out))
	case "json":
		logger = log.NewJSONLogger(log.NewSyncWriter(out))
	default:
		return nil, fmt.Errorf("%q is not a log format: use fmt or json", format)
	}
	return log.With(logger, "ts", log.DefaultTimestampUTC), nil
}

// CaptureLibraries sends what client-go and Helm print to logger.
func CaptureLibraries(logger log.Logger) {
	kubernetes := level.Warn(log.With(logger, "component", "client-go"))
	klog.SetLogger(funcr.New(func(_, line string) {
		_ = kubernetes.Log("msg", redact.URLs(line))
	}, funcr.Options{LogInfoLevel: new("")}))
	rest.SetDefaultWarningHandlerWithContext(apiWarnings{kubernetes})

	stdlog.SetFlags(0)
	stdlog.SetOutput(helmWriter{level.Warn(log.With(logger, "component", "helm"))})
}

// apiWarnings logs the API server's warnings, which quote the objects it is sent.
type apiWarnings struct{ logger log.Logger }

func (w apiWarnings) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if strings.HasPrefix(text, `metadata.finalizers: "finalizers.fluxcd.io": prefer`) {
		// The name is Flux's, so nobody can act on this, and it would come for each HelmRelease.
		return
	}
	_ = w.logger.Log("msg", "the API server warns: "+redact.From(ctx).Message(text))
}

// quotedValue matches the value that Helm appends to its warnings about merging
// values and about hooks. It may come from a Secret.
var quotedValue = regexp.MustCompile(`(?s)(non-table value|with non table for \S+|skipping unknown hook)(?: \(|: "|s hookTypes=).*`)

type helmWriter struct{ logger log.Logger }

func (w helmWriter) Write(line []byte) (int, error) {
	text := quotedValue.ReplaceAllString(strings.TrimSpace(string(line)), "$1")
	return len(line), w.logger.Log("msg", redact.URLs(text))
}
