package model

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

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

// EarlierStage is an entry of dependsOn that has a selector or a soak. A change waits until each
// HelmRelease that it matches has had its present inputs, and been healthy, for Soak.
type EarlierStage struct {
	// Ref has no name if Selector is set. A selector matches the HelmReleases of all APIs in Ref's namespace.
	Ref      Ref
	Selector labels.Selector
	Soak     time.Duration
}

// Matches reports whether a HelmRelease is of the stage. It does not leave out the one that has the entry.
func (s EarlierStage) Matches(def *Def) bool {
	if s.Selector == nil {
		return def.Ref == s.Ref
	}
	return def.Ref.Namespace == s.Ref.Namespace && s.Selector.Matches(labels.Set(def.Labels))
}

// String says which HelmReleases are meant.
func (s EarlierStage) String() string {
	if s.Selector == nil {
		return "HelmRelease " + s.Ref.String()
	}
	return fmt.Sprintf("HelmReleases with the labels %s in namespace %s", s.Selector, s.Ref.Namespace)
}

// Equal reports whether two entries ask for the same.
func (s EarlierStage) Equal(other EarlierStage) bool {
	return s.Soak == other.Soak && s.String() == other.String()
}
