package main

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

func noEnvironment(string) string { return "" }

func TestFluxV1CommandLine(t *testing.T) {
	o, err := parseFlags(strings.Fields(`--kubeconfig=k --master=m --allow-namespace=team -l :80 --log-format=json --workers=4
		--status-update-interval=30s --update-chart-deps=false --log-release-diffs=true
		--helm-repository-import=v2:/a,v3:/b --enabled-helm-versions=v2,v3 --tiller-ip=127.0.0.1 --tiller-port=44134
		--tiller-namespace=kube-system --tiller-tls-enable=true --tiller-tls-verify --tiller-tls-key-path=a --tiller-tls-cert-path=b
		--tiller-tls-ca-cert-path=c --tiller-tls-hostname=d --convert-tiller-out-cluster=false --convert-release-storage=secrets`),
		noEnvironment, io.Discard)
	require.NoError(t, err)
	require.Equal(t, []any{":80", "team", 4}, []any{o.listen, o.loop.Namespace, o.loop.Workers})
	require.Equal(t, []any{3 * time.Minute, 5 * time.Minute, 20 * time.Second, "master", "release"},
		[]any{o.loop.SyncInterval, o.loop.GitPollInterval, o.loop.GitTimeout, o.loop.GitDefaultRef, o.loop.ChartClaimScope})
}

func TestRenderFlags(t *testing.T) {
	o, err := parseFlags(nil, noEnvironment, io.Discard)
	require.NoError(t, err)
	require.Equal(t, []any{30 * time.Second, int64(512 << 20)}, []any{o.loop.RenderTimeout, o.loop.RenderMemory})

	o, err = parseFlags(strings.Fields("--render-timeout=2m --render-memory=1Gi --enabled-helm-versions=v4"), noEnvironment, io.Discard)
	require.NoError(t, err)
	require.Equal(t, []any{2 * time.Minute, int64(1 << 30)}, []any{o.loop.RenderTimeout, o.loop.RenderMemory})
}

func TestBadFlags(t *testing.T) {
	for arg, advice := range map[string]string{
		"--workers=0":                     "--workers must be greater than zero",
		"--git-timeout=-1s":               "--git-timeout must be greater than zero",
		"--charts-sync-interval=0":        "--charts-sync-interval must be greater than zero",
		"--git-poll-interval=5":           "must be a duration like",
		"--log-format=xml":                "use fmt or json",
		"--chart-claim-scope=global":      "use release, namespace or cluster",
		"--exclusive-chart=[":             "write one like",
		"--enabled-helm-versions=v2":      "must include v3 or v4",
		"--render-timeout=0":              "--render-timeout must be greater than zero",
		"--render-memory=512":             "--render-memory must be at least 64Mi",
		"--render-memory=lots":            "write a size like 512Mi",
		"--allow-namespace=a,b":           "not the name of one namespace",
		"--helm-repository-import=/a.yml": "as v3:PATH",
		"stray":                           "unexpected argument",
	} {
		_, err := parseFlags([]string{arg}, noEnvironment, io.Discard)
		require.ErrorContains(t, err, advice, arg)
	}
	_, err := parseFlags(nil, func(string) string { return "v2" }, io.Discard)
	require.ErrorContains(t, err, "HELM_VERSION")
}

func TestEveryFlagInTheHelpIsDocumented(t *testing.T) {
	var help strings.Builder
	_, err := parseFlags([]string{"--help"}, noEnvironment, &help)
	require.ErrorIs(t, err, pflag.ErrHelp)
	require.NotContains(t, help.String(), "tiller")
	page, err := os.ReadFile("../../docs/operator.md")
	require.NoError(t, err)
	fluxPage, err := os.ReadFile("../../docs/flux2-flags.md")
	require.NoError(t, err)
	uiPage, err := os.ReadFile("../../docs/ui-in-cluster.md")
	require.NoError(t, err)
	flags := regexp.MustCompile(`--[a-z-]+`).FindAllString(help.String(), -1)
	require.NotEmpty(t, flags)
	for _, flag := range flags {
		require.True(t, strings.Contains(string(slices.Concat(page, fluxPage, uiPage)), "`"+flag+"`"), flag)
	}
}
