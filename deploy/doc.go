// Package deploy gives the binary the CRD, to check manifests without a cluster.
package deploy
