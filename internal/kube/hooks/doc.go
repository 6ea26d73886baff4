// Package hooks knows what a chart's hooks are, the order in which they run, and when
// their delete policies remove them.
//
// It follows Helm's rules, and makes no request itself: a Runner is given the cluster
// as an interface. Whether an object is a release's to delete is for that to decide.
package hooks
