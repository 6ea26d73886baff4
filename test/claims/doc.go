// Package claims tests the protocol of claims, and a Loop that runs in the test's own
// process, against a real API server.
package claims
