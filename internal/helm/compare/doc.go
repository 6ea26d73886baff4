// Package compare tells whether a record that someone else stored was made from a given chart
// and values, so that the release can be adopted with no new revision.
//
// It is pure. A record does not hold subcharts, and a template may be random, so the answer can
// need renders: a field that differs between two renders of the same inputs proves nothing.
package compare
