// Package gitservers holds the tests of pkg/mirror that need OpenSSH's programs, or that
// wait for a slow server. The rest are beside the code.
package gitservers
