// Package worktree finds the git work tree around some files, and writes out another commit of it
// for a plan to compare with. It needs no git program, changes nothing in the repository, and
// fetches nothing.
package worktree
