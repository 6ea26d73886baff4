// Package backoff computes the pause before a retry. It is pure, so that the pause can be
// worked out again from a stored count of failures after a restart.
package backoff
