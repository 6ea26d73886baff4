package fluxv2

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// SetFeatureGates applies the value of helm-controller's --feature-gates, such as
// "ExternalArtifact=true,OOMWatch=false". A gate that cannot be honoured is an error.
func (s *Settings) SetFeatureGates(list string) error {
	for entry := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, value, _ := strings.Cut(entry, "=")
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil {
			return fmt.Errorf("write %q as NAME=true or NAME=false", entry)
		}
		if err := s.setFeatureGate(strings.TrimSpace(name), on); err != nil {
			return err
		}
	}
	return nil
}

// gatesWithoutEffect ask for what the operator does anyway, or do nothing in helm-controller either.
var gatesWithoutEffect = []string{
	"CacheSecretsAndConfigMaps", "DirectSourceFetch", "DetectDrift", "CorrectDrift", "AdoptLegacyReleases",
}

// refusedGates has, for each gate that must stay off, the reason.
var refusedGates = map[string]string{
	"ObjectLevelWorkloadIdentity": "the operator has no cloud identities, so give such HelmReleases a kubeConfig.secretRef",
}

func (s *Settings) setFeatureGate(name string, on bool) error {
	honoured := map[string]*bool{
		"AdditiveCELDependencyCheck": &s.AdditiveCELDependencyCheck,
		"AllowDNSLookups":            &s.AllowDNSLookups,
		"DefaultToRetryOnFailure":    &s.DefaultToRetryOnFailure,
		"DisableChartDigestTracking": &s.DisableChartDigestTracking,
		"ExternalArtifact":           &s.ExternalArtifact,
		"UseHelm3Defaults":           &s.UseHelm3Defaults,
	}
	reason, refused := refusedGates[name]
	switch {
	case honoured[name] != nil:
		*honoured[name] = on
	case refused && on:
		return fmt.Errorf("%s is not supported: %s", name, reason)
	case !refused && !slices.Contains(gatesWithoutEffect, name):
		return fmt.Errorf("%q is not a feature gate of helm-controller 1.5 or 1.6", name)
	}
	return nil
}
