package v1

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// Defaults live here and not in the CRD: a default that the API server filled
// in would show as a difference in every GitOps tool that applied the object.
const (
	defaultTimeout    = 300 * time.Second
	defaultMaxHistory = 10
	defaultMaxRetries = 5

	// longestTimeout keeps an absurd number of seconds from overflowing.
	longestTimeout = 365 * 24 * time.Hour
)

// Key is the namespace and name of the HelmRelease itself.
func (hr *HelmRelease) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: hr.Namespace, Name: hr.Name}
}

// WantedRelease is the Helm release that the spec asks for.
func (hr *HelmRelease) WantedRelease() types.NamespacedName {
	target := cmp.Or(hr.Spec.TargetNamespace, hr.Namespace)
	name := hr.Namespace + "-" + hr.Name
	if target != hr.Namespace {
		name = hr.Namespace + "-" + target + "-" + hr.Name
	}
	return types.NamespacedName{Namespace: target, Name: cmp.Or(hr.Spec.ReleaseName, name)}
}

// InstalledRelease is the Helm release that the status points at, if any.
func (hr *HelmRelease) InstalledRelease() (types.NamespacedName, bool) {
	// Flux v1 recorded the name alone.
	namespace := cmp.Or(hr.Status.ReleaseNamespace, hr.WantedRelease().Namespace)
	return types.NamespacedName{Namespace: namespace, Name: hr.Status.ReleaseName}, hr.Status.ReleaseName != ""
}

// GetTimeout is Timeout or its default.
func (s HelmReleaseSpec) GetTimeout() time.Duration { return seconds(s.Timeout) }

// GetMaxHistory is MaxHistory or its default. Zero means no limit.
func (s HelmReleaseSpec) GetMaxHistory() int {
	return max(ptr.Deref(s.MaxHistory, defaultMaxHistory), 0)
}

// GetWait is Wait or its default.
func (s HelmReleaseSpec) GetWait() bool {
	return ptr.Deref(s.Wait, s.Rollback.Enable || s.Test.Enable)
}

// GetCRDs is the policy that CRDs and SkipCRDs make together.
func (s HelmReleaseSpec) GetCRDs() CRDPolicy {
	if s.SkipCRDs {
		return CRDsSkip
	}
	return cmp.Or(s.CRDs, CRDsCreate)
}

// GetResetValues is ResetValues or its default.
func (s HelmReleaseSpec) GetResetValues() bool { return ptr.Deref(s.ResetValues, true) }

// GetTimeout is Timeout or its default.
func (r Rollback) GetTimeout() time.Duration { return seconds(r.Timeout) }

// GetMaxRetries is MaxRetries or its default. Zero means no limit.
func (r Rollback) GetMaxRetries() int64 { return ptr.Deref(r.MaxRetries, defaultMaxRetries) }

// GetTimeout is Timeout or its default.
func (t Test) GetTimeout() time.Duration { return seconds(t.Timeout) }

// GetIgnoreFailures is IgnoreFailures or its default.
func (t Test) GetIgnoreFailures() bool { return ptr.Deref(t.IgnoreFailures, false) }

// GetCleanup is Cleanup or its default.
func (t Test) GetCleanup() bool { return ptr.Deref(t.Cleanup, true) }

func seconds(n *int64) time.Duration {
	if n == nil || *n <= 0 {
		return defaultTimeout
	}
	return time.Duration(min(*n, int64(longestTimeout/time.Second))) * time.Second
}
