// Package version picks one of a list of semantic versions.
//
// Among the versions of an index or the tags of a registry it picks the one that Helm
// picks, even where versions differ only in their build metadata. It does no I/O.
package version
