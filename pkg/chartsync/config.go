package chartsync

import (
	"time"

	"github.com/go-kit/log"
	"github.com/prometheus/client_golang/prometheus"
)

// The names of the APIs.
const (
	APIFluxV1 = "flux-v1"
	APIFluxV2 = "flux-v2"
)

// Config configures a Loop. Each field is the flag of the same meaning.
type Config struct {
	Logger  log.Logger
	Metrics prometheus.Registerer

	// APIs names the APIs of HelmReleases to act on: APIFluxV1, APIFluxV2 or both. None means APIFluxV1.
	APIs   []string
	FluxV2 FluxV2Config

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

	// InsecureKubeConfigExec and InsecureKubeConfigTLS let a HelmRelease's kubeconfig run a
	// program, and skip the check of the server's certificate.
	InsecureKubeConfigExec, InsecureKubeConfigTLS bool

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

	// planOnly is set by a Planner, whose watches never start.
	planOnly bool
}
