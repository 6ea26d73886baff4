// Package apply writes single objects to a cluster: it creates, patches, replaces, applies
// server-side and deletes them, for real or as a dry run.
//
// It does not ask whose an object is. The caller has read the live object and judged it, so
// each write to an existing object carries that object's UID, and fails on a successor of
// the same name. A create never changes an object that exists.
package apply
