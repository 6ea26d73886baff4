package source

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVersionAtRevision(t *testing.T) {
	const digest = "sha256:0123456789abcdef"
	for _, c := range []struct{ version, revision, want, recorded, fails string }{
		{version: "1.2.3", revision: "1.2.3@" + digest, want: "1.2.3+0123456789ab", recorded: digest},
		{version: "v1.2.3", revision: "1.2.3@" + digest, want: "1.2.3+0123456789ab", recorded: digest},
		{version: "1.2.3-rc.1+old", revision: "v1.2.3-rc.1_old@" + digest, want: "1.2.3-rc.1+0123456789ab", recorded: digest},
		{version: "1.2", revision: "1.2@" + digest, want: "1.2.0+0123456789ab", recorded: digest},
		{version: "1.2.3", revision: "latest@" + digest, want: "1.2.3+0123456789ab", recorded: "latest@" + digest},
		{version: "1.2.3", revision: digest, want: "1.2.3+0123456789ab", recorded: digest},
		{version: "1.2.3", revision: "1.2.4@" + digest, fails: "the tag 1.2.4 holds version 1.2.3"},
		{version: "1.2.3", revision: "1.2.3", fails: "does not end in a digest"},
		{version: "1.2.3", revision: "sha256:0123", fails: "does not end in a digest"},
		{version: "1.2.3", revision: "a:b@" + digest, fails: "does not end in a digest"},
		{version: "one", revision: digest, fails: "not a semantic version"},
	} {
		version, recorded, err := versionAtRevision(c.version, c.revision)
		if c.fails != "" {
			require.ErrorContains(t, err, c.fails, c.revision)
			continue
		}
		require.NoError(t, err, c.revision)
		require.Equal(t, []string{c.want, c.recorded}, []string{version, recorded}, c.revision)
	}
}
