// Package cluster holds what all passes share of a cluster: the clients of the operator
// and of each account, discovery, schemas and watches. It knows no HelmRelease API.
//
// A Remote is a cluster that a HelmRelease's kubeconfig leads to. That kubeconfig is not trusted:
// it gets none of the operator's credentials or files, and shares nothing with another.
//
// All clients of a cluster share one connection and one rate limit. Discovery and schemas
// are read only when they are used, so an idle operator makes no request. What a watch
// returns is shared, and must not be changed. After any interruption a watch lists the
// latest state afresh, and tells if that is an earlier one, as after a restore of etcd.
package cluster
