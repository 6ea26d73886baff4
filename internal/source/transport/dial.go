package transport

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"
)

// addressTimeout bounds the attempt on each of a host's addresses but the last, so that
// a dead address leaves time for the others.
const addressTimeout = 3 * time.Second

// metadataV6 is the one cloud metadata service that is not link-local.
var metadataV6 = netip.MustParseAddr("fd00:ec2::254")

// Dialer refuses link-local addresses, where clouds hand out the node's credentials.
type Dialer struct {
	AllowLinkLocal bool

	// Tests replace these, so that they make no connection even if the check is broken.
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
	connect func(ctx context.Context, network, address string) (net.Conn, error)
}

// DialContext connects to the very addresses that it checked, so a name cannot
// change its answer in between.
func (d Dialer) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	if d.connect == nil {
		d.lookup, d.connect = net.DefaultResolver.LookupNetIP, new(net.Dialer).DialContext
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addresses, err := d.lookup(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if err := d.check(host, addresses...); err != nil {
		return nil, err
	}
	for i, ip := range addresses {
		attempt, cancel := ctx, context.CancelFunc(func() {})
		if i < len(addresses)-1 {
			attempt, cancel = context.WithTimeout(ctx, addressTimeout)
		}
		conn, err = d.connect(attempt, network, net.JoinHostPort(ip.Unmap().String(), port))
		cancel()
		if err == nil {
			break
		}
	}
	return conn, err
}

// Dial lets a SOCKS proxy be reached through the Dialer.
func (d Dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

// CheckLiteral refuses a host that is written as a forbidden address. It is all
// that can be checked where a proxy does the resolving.
func (d Dialer) CheckLiteral(host string) error {
	ip, _ := netip.ParseAddr(host) // A name gives the zero address, which passes.
	return d.check(host, ip)
}

func (d Dialer) check(host string, addresses ...netip.Addr) error {
	for _, ip := range addresses {
		ip = ip.Unmap().WithZone("")
		if !d.AllowLinkLocal && (ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() || ip == metadataV6) {
			return fmt.Errorf("%s leads to the link-local address %s, which the operator refuses without --allow-link-local", host, ip)
		}
	}
	return nil
}

// IsLoopback reports whether a host name certainly means this machine.
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
