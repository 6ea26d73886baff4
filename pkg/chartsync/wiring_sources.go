package chartsync

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source"
	"github.com/helmoperator/helm-operator/internal/source/chartrepo"
	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/pkg/mirror"
)

func (s *services) openSources(config Config) (err error) {
	home, _ := os.UserHomeDir() // Without one, there are no files in it to use.
	root := "/"
	if config.NoCrossNamespaceRefs {
		home, root = "", ""
	}
	s.mirrors, err = mirror.NewSet(mirror.Options{
		Dir: filepath.Join(config.CacheDir, "mirrors"), PollInterval: config.GitPollInterval, Timeout: config.GitTimeout,
		OnFetch: func(took time.Duration, err error) { s.onFetch(took, err) },
		Home:    home, Root: root, AllowLinkLocal: config.AllowLinkLocal, AllowHTTPCredentials: config.GitAllowHTTPCredentials,
	})
	if err != nil {
		return fmt.Errorf("cannot keep mirrors in --cache-dir: %w", err)
	}
	s.sources = &source.Resolver{
		Accounts: s.accounts, Watches: s.watches, Mirrors: s.mirrors, Clock: s.clock, OwnNamespaceOnly: config.NoCrossNamespaceRefs,
		OnChange: func(id string, isLikely bool) { s.onChartChange(id, isLikely) },
		Network:  transport.Network{Dialer: transport.Dialer{AllowLinkLocal: config.AllowLinkLocal}, Timeout: config.GitTimeout, Pauses: &transport.Pauses{}},
		Assembly: source.Assembly{Memory: newChartBudget(config), Dir: filepath.Join(config.CacheDir, "charts")},
		// With half the interval, the passes of one tick share a fetch, and none uses that of the tick before.
		MaxAge:     config.SyncInterval / 2,
		DefaultRef: config.GitDefaultRef, UpdateDependencies: config.UpdateChartDeps,
	}
	s.connectFluxSources(config)
	s.sources.Repositories, err = chartrepo.NewClient(chartrepo.Options{
		Network: s.sources.Network, Logger: config.Logger, Imports: config.RepositoryImports, MaxAge: s.sources.MaxAge,
		CacheDir: filepath.Join(config.CacheDir, "charts"), CacheSize: config.ChartCacheSize, KeepDir: config.KeptChartsDir,
		WithholdImportedCredentials: config.NoCrossNamespaceRefs,
	})
	return err
}

// newChartBudget returns a quarter of the container's memory. Large charts have one such part in
// which to be assembled, and another in which to be released.
func newChartBudget(config Config) *worker.Budget {
	return worker.NewBudget(cmp.Or(config.MemoryLimit, DefaultMemoryLimit) / 4)
}

// connectFluxSources lets the resolver read Flux 2's source objects and their artifacts.
func (s *services) connectFluxSources(config Config) {
	settings := config.FluxV2
	settings.NoCrossNamespaceRefs = config.NoCrossNamespaceRefs
	objects := fluxv2.NewSources(s.accounts.Operator, s.watches, fluxv2.SourcesOptions{
		Settings: settings, Namespace: config.Namespace, ReadOnly: config.planOnly, Clock: s.clock,
		// A pass subscribes to a source object under this name.
		OnChange: func(object model.ChartObject) { s.onChartChange(source.ObjectOf(object).String(), true) },
	})
	if adapter, found := s.api.adapters[model.FluxV2].(fluxV2); found {
		adapter.Sources = objects
	}
	s.sources.Objects = objects
	s.sources.Artifacts = source.ArtifactOptions{
		Attempts: cmp.Or(settings.HTTPAttempts, fluxv2.DefaultHTTPAttempts), Timeout: cmp.Or(settings.HTTPTimeout, fluxv2.DefaultHTTPTimeout),
		ControllerHost: os.Getenv("SOURCE_CONTROLLER_LOCALHOST"), WatcherHost: os.Getenv("SOURCE_WATCHER_LOCALHOST"), ViaAPIServer: config.planOnly && !config.InCluster,
	}
	if config.planOnly {
		// Someone is waiting for the answer.
		s.sources.Artifacts.Attempts = 1
	}
}
