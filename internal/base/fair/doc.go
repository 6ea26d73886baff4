// Package fair orders waiting work so that a backlog holds up neither another namespace nor
// a change that comes after it. The queue of HelmReleases and the pool of workers both use it.
//
// Nothing waits for ever: of every two turns of a Queue, one goes to the oldest item of
// some namespace, and the namespaces have those in rotation.
package fair
