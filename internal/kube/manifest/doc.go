// Package manifest reads the objects of a rendered manifest, finds their place in a
// cluster's API, and knows the labels and annotations that Helm puts on them.
//
// It writes nothing to a cluster. Parse tells the context's redactor of every Secret
// that it reads, so that no later error can quote one.
package manifest
