// Package source turns a Def into a chart and values.
//
// kinds.go picks the kind of a chart source, and says what a new kind has to provide.
// Each kind has a file: git.go, packaged.go for Helm repositories and OCI registries,
// artifact.go for what source-controller serves, oci.go for an OCIRepository, and folder.go for
// `plan`, whose files.go lays a repository's files over the cluster. direct.go adds what source-controller would do to a chart that it fetched. values.go merges the values. The packages below this one do
// the fetching and the assembling.
//
// Releases share an open source only if every part of it is equal, credentials included.
// No input is older than the request's NotBefore, with one exception: while a source is
// down, its last good chart is returned, and marked as such. Only a definite "not found"
// counts as absent. Each secret that is read is registered for masking in the context.
package source
