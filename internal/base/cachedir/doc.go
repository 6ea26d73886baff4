// Package cachedir lets the operator use --cache-dir, which may hold other people's files
// and may be removed at any time.
//
// Whatever the operator makes there is recognised by its name. Nothing else is deleted or
// overwritten. One operator uses a folder at a time, which a file lock ensures.
package cachedir
