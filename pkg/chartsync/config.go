package chartsync

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-kit/log"
	"github.com/prometheus/client_golang/prometheus"

	inputs "github.com/helmoperator/helm-operator/internal/source"
	"github.com/helmoperator/helm-operator/internal/source/chartrepo"
	web "github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/pkg/mirror"
)

// Config configures a Loop. Each field is the flag of the same meaning.
type Config struct {
	Logger  log.Logger
	Metrics prometheus.Registerer

	// Namespace limits the loop to one namespace's HelmReleases; "" means all.
	Namespace       string
	ClaimNamespace  string
	ChartClaimScope string
	ExclusiveCharts []string

	// LabelSelector makes the loop a shard, for the HelmReleases that match. It
	// implies LeaderElect.
	LabelSelector string
	LeaderElect   bool

	DefaultServiceAccount string
	// NoCrossNamespaceRefs also withholds the operator's own credentials.
	NoCrossNamespaceRefs bool

	Workers        int
	SyncInterval   time.Duration
	StatusInterval time.Duration
	RetryBackoff   time.Duration
	LogDiffs       bool
	ProtectData    bool

	// RenderTimeout and RenderMemory, in bytes, limit one render. Zero means the flag's default.
	RenderTimeout time.Duration
	RenderMemory  int64

	// CacheDir holds the mirrors and the chart cache. No other Loop may use it.
	CacheDir       string
	ChartCacheSize int64

	GitPollInterval         time.Duration
	GitTimeout              time.Duration
	GitDefaultRef           string
	GitAllowHTTPCredentials bool
	AllowLinkLocal          bool
	UpdateChartDeps         bool
	// RepositoryImports are the paths of Helm 3 repositories.yaml files.
	RepositoryImports []string

	planOnly bool
}

func (l *Loop) openSources() (err error) {
	config := l.config
	home, _ := os.UserHomeDir() // Without one, there are no files in it to use.
	root := "/"
	if config.NoCrossNamespaceRefs {
		home, root = "", ""
	}
	if l.mirrors, err = mirror.NewSet(mirror.Options{
		Dir: filepath.Join(config.CacheDir, "mirrors"), PollInterval: config.GitPollInterval, Timeout: config.GitTimeout,
		OnFetch: func(took time.Duration, err error) { l.metrics.Fetched(took, err) },
		Home:    home, Root: root, AllowLinkLocal: config.AllowLinkLocal, AllowHTTPCredentials: config.GitAllowHTTPCredentials,
	}); err != nil {
		return fmt.Errorf("cannot keep mirrors in --cache-dir: %w", err)
	}
	l.inputs = &inputs.Resolver{
		Accounts: l.accounts, Watches: l.watches, Mirrors: l.mirrors, OnChange: l.notify, OwnNamespaceOnly: config.NoCrossNamespaceRefs,
		Network: web.Network{Dialer: web.Dialer{AllowLinkLocal: config.AllowLinkLocal}, Timeout: config.GitTimeout, Pauses: &web.Pauses{}},
		// Each tick then finds the last one's fetch too old, and shares its own.
		MaxAge:     config.SyncInterval / 2,
		DefaultRef: config.GitDefaultRef, UpdateDependencies: config.UpdateChartDeps,
	}
	l.inputs.Repositories, err = chartrepo.NewClient(chartrepo.Options{
		Network: l.inputs.Network, Logger: config.Logger, Imports: config.RepositoryImports, MaxAge: l.inputs.MaxAge,
		CacheDir: filepath.Join(config.CacheDir, "charts"), CacheSize: config.ChartCacheSize, WithholdImportedCredentials: config.NoCrossNamespaceRefs,
	})
	return err
}
