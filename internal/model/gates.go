package model

// Window is a recurring time in which an install or upgrade may begin.
type Window struct {
	// Schedule says when it opens, in the five fields of cron.
	Schedule string
	// Duration is how long it stays open, such as 2h.
	Duration string
	// TimeZone is an IANA name. Empty means UTC.
	TimeZone string
}

// ReadyExpr is a CEL expression over two HelmReleases: `dep`, the dependency, and `self`.
type ReadyExpr struct {
	Expression string
	// Additive has the dependency be Ready as well. Otherwise the expression alone decides.
	Additive bool
}

// ReadyExprResult is what a ReadyExpr says of a dependency.
type ReadyExprResult struct {
	Holds bool
	// Problem is why it could not be evaluated, as when it reads a field that is not set yet.
	// It may quote from either HelmRelease.
	Problem string
}
