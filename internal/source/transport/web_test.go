package transport

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var errNotDialled = errors.New("the test dials nothing")

// pretend resolves every name to the given addresses, and only notes what it
// was asked to connect to.
func pretend(dialled *[]string, addresses ...string) Dialer {
	return Dialer{
		lookup: func(context.Context, string, string) (resolved []netip.Addr, _ error) {
			for _, address := range addresses {
				resolved = append(resolved, netip.MustParseAddr(address))
			}
			return resolved, nil
		},
		connect: func(_ context.Context, _, address string) (net.Conn, error) {
			*dialled = append(*dialled, address)
			return nil, errNotDialled
		},
	}
}

func TestLinkLocalIsRefused(t *testing.T) {
	for _, forbidden := range []string{"169.254.1.1", "::ffff:169.254.1.1", "fe80::1%eth0", "fd00:ec2::254"} {
		var dialled []string
		dialer := pretend(&dialled, "192.0.2.1", forbidden)
		_, err := dialer.DialContext(t.Context(), "tcp", "charts.example.test:443")
		require.ErrorContains(t, err, "--allow-link-local")
		require.Empty(t, dialled)
		require.Error(t, dialer.CheckLiteral(forbidden))

		dialer.AllowLinkLocal = true
		_, err = dialer.DialContext(t.Context(), "tcp", "charts.example.test:443")
		require.ErrorIs(t, err, errNotDialled)
		require.Len(t, dialled, 2)
		require.Equal(t, "192.0.2.1:443", dialled[0], "the address that was checked, not the name")
	}
}

func TestSessionsDialThroughTheGuard(t *testing.T) {
	// No proxy applies to this name, so the dialer is all that a request can reach.
	origin := &url.URL{Scheme: "http", Host: "localhost"}
	var dialled []string
	session, err := Network{Dialer: pretend(&dialled, "169.254.1.1"), Timeout: time.Minute}.Open(t.Context(), origin, Credentials{})
	require.NoError(t, err)
	defer session.Close()
	_, err = session.Download(origin.String(), nil, 1)
	require.ErrorContains(t, err, "link-local")
	require.Empty(t, dialled)
}

func TestSameOrigin(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"https://a.test/x", "https://A.test:443/y"}: true,
		{"http://a.test", "https://a.test"}:          true,
		{"https://a.test", "http://a.test"}:          false,
		{"https://a.test", "https://a.test:8443"}:    false,
		{"https://a.test", "https://cdn.a.test"}:     false,
		{"http://a.test:8080", "https://a.test"}:     false,
	} {
		origin, _ := url.Parse(pair[0])
		target, _ := url.Parse(pair[1])
		require.Equal(t, same, sameOrigin(origin, target), pair)
	}
}
