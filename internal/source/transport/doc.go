// Package transport makes the operator's connections to the servers that HelmReleases
// name.
//
// Credentials go to one origin, whatever a redirect or an index says, and are masked in
// errors. Link-local addresses, where clouds hand out a node's credentials, are refused
// unless allowed. A transfer ends if the server goes silent or only trickles, and a
// Retry-After is honoured.
//
// An error tells whether the server is down or has refused. See IsOutage.
package transport
