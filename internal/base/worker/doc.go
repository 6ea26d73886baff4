// Package worker limits how many reconciliations compute at once, and how much memory their
// charts take, while any number of them may wait. The first limit is --workers.
//
// A reconciliation holds a Slot, and lends it back to the Pool for the length of each
// Wait. So releases that wait for pods or for a slow server hold up no other. The same goes
// for what it has reserved of a Budget. Nobody waits for a Budget while holding a Slot.
//
// An interruption ends only waits. It never stops work half way, such as applying a
// manifest.
package worker
