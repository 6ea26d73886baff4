// Package objects decides whether a live object is a release's own, and whether an action may
// delete it. It is pure: it judges by the object's marks and by the release's earlier manifests.
//
// Deleting needs more proof than changing, and changing more than a matching name. An object
// that names another release is never this one's, whatever any manifest says. Whether it may
// be taken over depends on who is alive, which is for the caller to find out.
package objects
