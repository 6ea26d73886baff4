// Package objectcache keeps copies of chosen objects current, so that looking for drift or
// at health costs no request. Objects of one kind share a watch, and only the chosen ones are kept
// in memory.
//
// A watch is shared only among callers that act as the same account. A copy never goes
// back to an older resourceVersion while its watch is up. While the watch is down, a copy
// reports that it is unknown, so a caller never acts on a stale one.
//
// Names is apart from that. It knows only which objects exist, and only during a burst of creates.
package objectcache
