package cluster

import "context"

type beforeWriteKey struct{}

// WithCheckBeforeWrites has an operator with an election call check before each write of a
// context. A write whose check fails is not sent. The check's own writes are not checked.
func WithCheckBeforeWrites(ctx context.Context, check func(context.Context) error) context.Context {
	return context.WithValue(ctx, beforeWriteKey{}, check)
}

// CheckBeforeWrite calls the check that WithCheckBeforeWrites has set, if there is one.
func CheckBeforeWrite(ctx context.Context) error {
	check, isSet := ctx.Value(beforeWriteKey{}).(func(context.Context) error)
	if !isSet {
		return nil
	}
	return check(context.WithValue(ctx, beforeWriteKey{}, nil))
}
