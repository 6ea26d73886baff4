package fluxv2

import "time"

// The defaults of --http-retry, with the first attempt added, and of --http-timeout.
const (
	DefaultHTTPAttempts = 10
	DefaultHTTPTimeout  = 30 * time.Second
)

// Settings are the flags and feature gates of helm-controller that change what its
// HelmReleases mean, and the operator's own for that API. The zero value has their defaults.
type Settings struct {
	// DirectSources has the operator fetch charts itself, and not take source-controller's artifacts.
	DirectSources bool
	// EventsAddr is the URL to which each Event is also posted, if any.
	EventsAddr string
	// OnEventDropped, if set, hears of each Event that does not get there.
	OnEventDropped func()
	// HTTPAttempts is how often the download of an artifact is tried: --http-retry and one.
	HTTPAttempts int
	// HTTPTimeout limits each of those attempts.
	HTTPTimeout          time.Duration
	NoCrossNamespaceRefs bool
	// OverrideManagers is --override-manager.
	OverrideManagers []string
	// ControllerNamespace is where helm-controller runs, or ran. Its Leases are looked for there.
	ControllerNamespace string

	// These are the feature gates of the same names.
	UseHelm3Defaults           bool
	DefaultToRetryOnFailure    bool
	DisableChartDigestTracking bool
	ExternalArtifact           bool
	AllowDNSLookups            bool
	AdditiveCELDependencyCheck bool
	// Notices say which of the gates that were given change nothing, and why.
	Notices []string
}
