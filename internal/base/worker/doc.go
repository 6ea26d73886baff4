// Package worker limits how many reconciliations compute at once, while any number of
// them may wait. The limit is --workers.
//
// A reconciliation holds a Slot, and lends it back to the Pool for the length of each
// Wait. So releases that wait for pods or for a slow server hold up no other.
//
// An interruption ends only waits. It never stops work half way, such as applying a
// manifest.
package worker
