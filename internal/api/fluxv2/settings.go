package fluxv2

// Settings are the flags and feature gates of helm-controller that change what its
// HelmReleases mean, and the operator's own for that API. The zero value has their defaults.
type Settings struct {
	// DirectSources has the operator fetch charts itself, and not take source-controller's artifacts.
	DirectSources bool
	// EventsAddr is the URL to which each Event is also posted, if any.
	EventsAddr           string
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
}
