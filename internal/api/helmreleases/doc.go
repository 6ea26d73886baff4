// Package helmreleases has what the adapters of all APIs share: reading and watching
// HelmReleases, and writing their finalizer, their status and their Events. It knows no
// API's type.
//
// A pass never starts from an object that is older than the operator's own last write to it.
package helmreleases
