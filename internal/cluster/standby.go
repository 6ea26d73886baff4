package cluster

import "context"

type standbyKey struct{}

// AllowOnStandby marks the requests of a context as writes that any process may make.
// Under an election, all other writes are sent only while the process leads.
func AllowOnStandby(ctx context.Context) context.Context {
	return context.WithValue(ctx, standbyKey{}, true)
}

// AllowedOnStandby reports whether AllowOnStandby has marked the context.
func AllowedOnStandby(ctx context.Context) bool { return ctx.Value(standbyKey{}) != nil }
