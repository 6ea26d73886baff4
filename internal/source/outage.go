package source

import web "github.com/helmoperator/helm-operator/internal/source/transport"

// IsOutage reports whether an error from Checkout.Chart means that the source is
// down, and so could not say which chart is current: a failure of the network, DNS
// or TLS, a stall, or a 5xx or 429 while refs, an index or tags were listed.
//
// It is false where the source answered: it refuses the credentials, does not have
// the repository, ref, path or version, or names a chart that cannot be downloaded,
// verified or assembled. It is also false for a wait that was interrupted.
func IsOutage(err error) bool { return web.IsOutage(err) }
