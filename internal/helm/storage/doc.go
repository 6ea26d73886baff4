// Package storage reads and writes Helm's records of a release: one Secret for each
// revision, in the format that both Helm 3 and Helm 4 read.
//
// What the operator knows about a revision goes into Labels on the same Secret, in the same
// write, so the two cannot disagree. A History is made from metadata alone, and a record is
// decoded only when its content is needed. A record that cannot be decoded is never
// overwritten. Each write names the record's UID, and fails on a successor of the same name.
package storage
