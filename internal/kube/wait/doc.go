// Package wait waits for live objects: to be ready, to finish, to be gone, or to be served.
//
// A wait gives up the caller's worker slot, and ends early when that slot is interrupted. It
// rides out an outage of the API server. An outage that lasts until the timeout is reported
// as one, and never as the failure of an object.
package wait
