// Package guides tests the pages in docs/guides by following them as a reader
// would, with the real kubectl, helm, git and helm-operator, against one real
// control plane.
//
// Every fenced block of a guide is one of three things. Any other block fails
// the test, so nothing in a guide goes unchecked.
//
//   - A file. Its first line is a comment with the file's name. It is saved
//     under that name. It must then be named by a command, or be one of the
//     files for other tools that othertools_test.go checks.
//   - An sh block. Each line is a command that must succeed.
//   - A console block. A line that starts with "$ " is a command, and the lines
//     after it are its output. The command must succeed, unless "$ echo $?"
//     follows and shows the exit code.
//
// In output, "..." stands for any text, or for any lines if it is alone on its
// line. Commit hashes, dates, ages, elapsed times and the widths of columns may differ.
package guides
