package inputs

import "github.com/helmoperator/helm-operator/internal/web"

// IsOutage reports whether an error from Checkout.Chart means that the source, or
// the repository of a dependency, could not be reached or would not serve: a
// failure of the network, DNS or TLS, a stall, a server error, refused
// credentials, or a repository that is gone.
//
// It is false where the source answered and the answer is wrong (a ref, path or
// version that is not there, a chart that does not load, a bad signature or
// digest), and for a wait that was interrupted.
func IsOutage(err error) bool { return web.IsOutage(err) }
