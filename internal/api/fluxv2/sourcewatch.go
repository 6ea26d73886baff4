package fluxv2

import "time"

// ArtifactSettings are helm-controller's flags and variables for downloading artifacts.
type ArtifactSettings struct {
	// HTTPRetry is how often a failed download is tried again at once. HTTPTimeout limits each try; zero means 30s.
	HTTPRetry   int
	HTTPTimeout time.Duration
}

// Sources reads Flux's source objects.
type Sources struct{}
