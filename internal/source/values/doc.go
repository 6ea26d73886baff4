// Package values reads and merges Helm values as `helm -f` does.
//
// A file is checked against limits on its size, depth and aliases before it is decoded.
// An error gives a line and never quotes the file, which may be a Secret. No function
// changes its arguments.
package values
