// Package chartbuild turns a folder or an archive into a chart that has all its
// dependencies, and gives it a digest. For a folder it does what `helm dependency build`
// does, in memory.
//
// A chart that lacks a subchart which it declares is refused, because releasing it would
// delete that subchart's objects. One budget of bytes and files covers a chart and all
// its subcharts. No path or symbolic link leads out of the repository.
//
// The digest is stored with each release. A change to which files it covers, or to their
// names or content, would upgrade every release.
package chartbuild
