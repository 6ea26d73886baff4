package chartsync

import (
	"time"

	"github.com/go-kit/log"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmoperator/helm-operator/internal/model"
)

// The names of the APIs.
const (
	APIFluxV1 = "flux-v1"
	APIFluxV2 = "flux-v2"
)

// The defaults of the fields of a Config that may be left zero.
const (
	// DefaultStopGrace fits inside the 30 s that Kubernetes gives a pod.
	DefaultStopGrace = 20 * time.Second
	// DefaultMinRetryDelay is short, since a pass that fails before it has stored anything is cheap to repeat.
	DefaultMinRetryDelay = 500 * time.Millisecond
	DefaultMaxRetryDelay = time.Minute
	// DefaultMemoryLimit is that of the operator's chart.
	DefaultMemoryLimit = 1 << 30
)

// ElectionTiming has helm-controller's --leader-election-* flags. Set all three times or
// nothing: the zero value is the operator's own pace.
type ElectionTiming struct {
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
	// KeepLease lets the Lease run out after a clean stop, where it is otherwise given up.
	KeepLease bool
}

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
	Election      ElectionTiming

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
	// WatchHealth follows the health of each release whose HelmRelease does not turn that off.
	WatchHealth bool
	// Notify, if set, hears of each change in the state of a release. It must not block.
	Notify func(model.Notification)

	// MinRetryDelay is the pause after a pass that ends in an error. It doubles, up to MaxRetryDelay.
	MinRetryDelay, MaxRetryDelay time.Duration
	// StopGrace is how long passes get to finish applying once the loop is told to stop.
	StopGrace time.Duration

	// RenderTimeout and RenderMemory, in bytes, limit one render. Zero means the flag's default.
	RenderTimeout time.Duration
	RenderMemory  int64

	// MemoryLimit is the container's, in bytes. Large charts take turns within a part of it. Zero means DefaultMemoryLimit.
	MemoryLimit int64

	// CacheDir holds the mirrors and the chart cache. No other Loop may use it.
	CacheDir       string
	ChartCacheSize int64
	// KeptChartsDir, if set, keeps downloaded charts from one plan to the next.
	KeptChartsDir string

	GitPollInterval         time.Duration
	GitTimeout              time.Duration
	GitDefaultRef           string
	GitAllowHTTPCredentials bool
	AllowLinkLocal          bool
	UpdateChartDeps         bool
	// RepositoryImports are the paths of Helm 3 repositories.yaml files.
	RepositoryImports []string

	// InCluster has a Planner download artifacts as a Loop does, and not through the API server's proxy.
	InCluster bool
	// planOnly is set by a Planner, whose watches never start.
	planOnly bool
}
