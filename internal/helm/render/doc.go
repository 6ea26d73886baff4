// Package render turns a chart and values into a manifest, hooks and notes, by the
// rules of Helm 3 (helm3.go) or Helm 4 (helm4.go).
//
// Go cannot stop a template that never ends or that overflows the stack. So templates,
// post-renderers and the check against values.schema.json run in a child process, which
// is this same program: importing the package is enough to make a program serve as one
// (child.go). The parent's side is Renderer, which takes a child from a pool (pool.go)
// and talks to it through pipes (process.go, protocol.go).
//
// These hold at all times:
//   - A child is given no credentials. The parent answers `lookup`, and fetches what a
//     schema refers to.
//   - A child works on one job at a time, and keeps nothing between jobs but charts.
//   - A job that exceeds a limit fails alone, with a LimitError, and the same inputs are
//     not tried again until a pause has passed (failures.go).
//   - There are at most three children. One may use Options.Memory, and the others a
//     quarter of it each.
//   - A child ends when its parent does, in whatever way.
//   - The context's redactor learns of every Secret that a child has parsed.
package render
