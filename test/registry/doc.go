// Package registry runs the CNCF distribution registry for tests. It is apart
// from rig so that only the tests that need it pay for building it.
package registry
