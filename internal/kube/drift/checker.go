package drift

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Checker finds the drift of one release's objects, and repairs it.
type Checker struct {
	Objects *apply.Client
	// Release is the release that the objects belong to.
	Release types.NamespacedName
	Rules   Rules
	Repair  bool
	// ExemptBy and OverrideManagers are those of model.DriftDetection.
	ExemptBy         string
	OverrideManagers []string
	// Recreate makes a deleted object again.
	Recreate func(context.Context, *manifest.Object) error
	// FirstPause starts the back-off of a repair that is refused, or undone again and again.
	FirstPause time.Duration
	Clock      clock.PassiveClock
}

// Check adds an object's drift, if it has any, to found. It makes no request for an object
// that has not changed since it was last found to have none.
func (c Checker) Check(ctx context.Context, watched *Watched, found *model.Drift) error {
	cached, version := watched.live.Cached()
	if watched.cleanAt == version {
		return nil
	}
	drifted, err := c.examine(ctx, watched, cached)
	switch {
	case err != nil:
		return err
	case drifted == nil:
		watched.cleanAt = version
	case c.Repair && drifted.repair != nil:
		return c.repair(&watched.backoff, drifted, found)
	default:
		found.Found = append(found.Found, drifted.text)
	}
	return nil
}

// Restore undoes at once what Check would report as edits of a live object.
func (c Checker) Restore(ctx context.Context, wanted *manifest.Object, live *unstructured.Unstructured) (changed bool, err error) {
	drifted, _, err := c.edited(ctx, enforced(wanted, live, c.Rules.For(wanted.Unstructured)), live)
	if err != nil || drifted == nil {
		return false, err
	}
	return true, drifted.repair()
}

// repair puts an object right, unless that has been tried too often of late.
func (c Checker) repair(pace *repairBackoff, drifted *objectDrift, found *model.Drift) error {
	now := c.Clock.Now()
	if pace.allows(drifted.fields, now, c.FirstPause) {
		err := drifted.repair()
		if cluster.IsUnanswered(err) {
			return err
		}
		pace.tried(drifted.fields, now, c.FirstPause, err)
		if err == nil {
			found.Repaired = append(found.Repaired, drifted.text)
			return nil
		}
	}
	if pace.failure != nil {
		found.Failed = true
		found.Found = append(found.Found, fmt.Sprintf("%s, and its repair failed: %v", drifted.text, pace.failure))
	} else {
		found.Contested = true
		found.Found = append(found.Found, drifted.text+" again after each repair")
	}
	if found.RetryAt.IsZero() || pace.due.Before(found.RetryAt) {
		found.RetryAt = pace.due
	}
	return nil
}
