// Package mirror keeps bare copies of git repositories on disk, follows refs in them, and
// reads files from their commits. It needs no git program, and knows nothing of
// Kubernetes or Helm.
//
// There is one mirror for each URL and set of credentials, for as long as someone follows
// it. Each has a goroutine that does all its fetching, so a slow server delays no other.
// A poll lists the refs in one request, and fetches only if a ref in use has moved.
// It fetches the ref's commit without its history, unless the ref needs that (approach.go).
//
// A Follower never gets a commit from a fetch that began earlier than it asks for. Paths
// and symbolic links resolve inside their commit. A damaged mirror is fetched again.
package mirror
