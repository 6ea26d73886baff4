// Package address reads the URLs and paths that name a chart, and reduces their many
// spellings to one.
//
// It accepts no scheme that reads the operator's disk, and no path that leaves its
// repository. An error never quotes a URL, which may hold a password.
//
// The names of claims are hashes of what Canonical and Path return, so their results must
// not change.
package address
