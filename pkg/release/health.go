package release

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/health"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/wait"
	"github.com/helmoperator/helm-operator/internal/model"
)

// CheckHealth judges the live objects of a HelmRelease's release, and changes nothing. From then on onChange runs
// when the verdict on one changes. Until it has, a repeat makes no request. again is when time alone would change the result.
func (m *Manager) CheckHealth(ctx context.Context, def *model.Def, release model.ReleaseID, onChange func()) (_ model.Health, again time.Time, _ error) {
	history, err := m.index.Observe(ctx, release)
	if err != nil {
		return model.Health{}, again, err
	}
	latest, serving := history.Latest(), history.InService()
	if !history.IsInstalled() || !latest.Owner.IsRef(def.Ref) {
		m.IgnoreHealth(def.Ref)
		return model.Health{}, again, nil
	}
	t := m.newTarget(def, release, history, nil)
	if release == def.Installed && def.IsMoving() {
		t.release.Namespace = cmp.Or(def.InstalledNamespace, release.Namespace)
	}
	watched, err := t.newOperation(repairAction).watchHealth(ctx, serving, onChange)
	if err != nil {
		return model.Health{Revision: latest.Version}, again, err
	}
	// An attempt that has not succeeded may have pruned some of the objects, or not have made them.
	found, err := health.Check(ctx, watched, latest.Status != storage.Deployed)
	if err != nil {
		return model.Health{Revision: latest.Version}, again, err
	}
	judged, again := healthOf(found, latest, def, t.now())
	return judged, again, nil
}

// IgnoreHealth stops following the health of a HelmRelease's objects.
func (m *Manager) IgnoreHealth(helmRelease model.Ref) { m.health.remove(helmRelease) }

// healthOf gives a new revision the timeout of an upgrade to become healthy. Once it has been
// healthy or unhealthy, any object that is not ready makes it unhealthy at once.
func healthOf(found health.Findings, latest storage.Revision, def *model.Def, now time.Time) (_ model.Health, again time.Time) {
	const mostNamed = 5
	if len(found.Unhealthy) == 0 {
		return model.Health{Status: metav1.ConditionTrue, Reason: model.ReasonHealthy, Revision: latest.Version, Details: "all objects are healthy"}, again
	}
	details := strings.Join(found.Unhealthy[:min(len(found.Unhealthy), mostNamed)], "; ")
	if more := len(found.Unhealthy) - mostNamed; more > 0 {
		details += fmt.Sprintf("; and %d more", more)
	}
	before, deadline := def.Reported.Health, latest.WrittenAt.Add(def.Upgrade.Timeout)
	hasStarted := before.Revision == latest.Version && before.Status != metav1.ConditionUnknown
	if found.Failed || hasStarted || latest.Status == storage.Failed || !now.Before(deadline) {
		return model.Health{Status: metav1.ConditionFalse, Reason: model.ReasonUnhealthy, Revision: latest.Version, Details: details}, again
	}
	return model.Health{Status: metav1.ConditionUnknown, Reason: model.ReasonProgressing, Revision: latest.Version, Details: details}, deadline
}

// healthWatch is the objects of one revision whose health is followed.
type healthWatch []*health.Watched

func (w healthWatch) close() { health.Unwatch(w) }

func (op *operation) watchHealth(ctx context.Context, of storage.Revision, onChange func()) (healthWatch, error) {
	key := op.watchKey(of)
	if known, found := op.manager.health.get(op.def.Ref, key); found {
		return known, nil
	}
	stored, err := op.store.Load(ctx, of.Version)
	if err != nil {
		return nil, err
	}
	if stored.Unreadable {
		return nil, fmt.Errorf("the record of revision %d is corrupt", of.Version)
	}
	stated, readErr := op.read(ctx, stored.Release.Manifest, manifest.AlreadyApplied)
	checks, compileErr := wait.CompileHealthChecks(op.def.HealthChecks)
	if err := cmp.Or(readErr, compileErr); err != nil {
		return nil, err
	}
	watched, err := health.Watch(ctx, op.manager.objects, op.clients, stated, checks, onChange)
	if err == nil {
		op.manager.health.replace(op.def.Ref, key, watched)
	}
	return watched, err
}
