// Package memo lets many callers share one fetch and its result.
//
// A key has at most one fetch running. A caller says how old a result may be, and never
// gets one whose fetch began earlier. A failed fetch keeps the last good value.
//
// A caller that waits for a fetch gives up its worker slot, and the fetch goes on if that
// caller stops waiting.
package memo
