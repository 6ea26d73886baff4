package mirror

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestShippedHostKeysHaveThePublishedFingerprints(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(rig.Root(), "chart", "helm-operator", "files", "known_hosts"))
	require.NoError(t, err)
	known, err := parseKnownHosts(text, t.TempDir())
	require.NoError(t, err)
	for host, fingerprint := range map[string]string{
		"github.com:22":              "SHA256:+DiY3wvvV6TuJJhbpZisF/zLDA0zPMSvHdkr4UvCOqU",
		"ssh.github.com:443":         "SHA256:+DiY3wvvV6TuJJhbpZisF/zLDA0zPMSvHdkr4UvCOqU",
		"gitlab.com:22":              "SHA256:eUXGGm1YGsMAS7vkcx6JOJdOGHPem5gQp4taiCfCLB8",
		"bitbucket.org:22":           "SHA256:ybgmFkzwOSotHTHLJgHO0QN8L0xErw6vd0VhFA9m3SM",
		"ssh.dev.azure.com:22":       "SHA256:ohD8VZEXGWo6Ez8GSEJQ9WpafgLFsOfLOtGGQCQo6Og",
		"vs-ssh.visualstudio.com:22": "SHA256:ohD8VZEXGWo6Ez8GSEJQ9WpafgLFsOfLOtGGQCQo6Og",
	} {
		keys := known.HostKeys(host)
		require.Len(t, keys, 1, host)
		require.Equal(t, fingerprint, ssh.FingerprintSHA256(keys[0]), host)
	}
}
