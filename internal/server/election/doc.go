// Package election lets one of several processes act on the same HelmReleases.
//
// An Election has a leader, whose term ends unless it is renewed. Its Fence stops every
// write outside the term, so a process that was frozen cannot write after its successor
// has begun. An Observer tells whether another shard's election has a leader.
//
// Processes that run without an election use a Presence instead. It makes no request
// while a process is alone, and fences nothing.
package election
