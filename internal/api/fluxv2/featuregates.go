package fluxv2

import (
	"fmt"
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

// The reasons that a gate and some flags have in common.
const (
	WhyNoOOMWatch = "charts are rendered under --render-memory, and a release that a kill cuts short is taken up at the next start"
	WhyNoIdentity = "the operator has no cloud identities, so remove it, and give each remote HelmRelease a kubeConfig.secretRef"
)

const ignoredByFlux = "helm-controller ignores it too"

// needlessGates has, for each gate that is accepted and changes nothing, the reason.
var needlessGates = map[string]string{
	"CacheSecretsAndConfigMaps":      "a Secret or ConfigMap is always read once for each change",
	"CancelHealthCheckOnNewRevision": "a new chart or new values always end a wait",
	"DirectSourceFetch":              "source objects are watched, and a change of one starts a pass at once",
	"OOMWatch":                       WhyNoOOMWatch,
	"AdoptLegacyReleases":            ignoredByFlux,
	"CorrectDrift":                   ignoredByFlux,
	"DetectDrift":                    ignoredByFlux,
}

// refusedGates has, for each gate that must stay off, the reason.
var refusedGates = map[string]string{
	"DisableConfigWatchers":       "the operator must list and watch Secrets and ConfigMaps, of which it keeps only the metadata, so remove it",
	"ObjectLevelWorkloadIdentity": WhyNoIdentity,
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
	case needlessGates[name] != "":
		s.Notices = append(s.Notices, fmt.Sprintf("the feature gate %s changes nothing: %s", name, needlessGates[name]))
	case !refused:
		return fmt.Errorf("%q is not a feature gate of helm-controller 1.5 or 1.6", name)
	}
	return nil
}
