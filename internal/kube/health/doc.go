// Package health follows the objects of a release after it is deployed, and judges each by kstatus.
//
// It only reads. It shares the watches of drift detection, and keeps nothing of an object but the
// verdict on it, so an object whose verdict has not changed costs no request and wakes nobody.
package health
