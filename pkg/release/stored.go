package release

import (
	"context"
	"io/fs"
	"path"

	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Deployed is what Helm's record of a deployed release says that it was made from.
type Deployed struct {
	release *helmrelease.Release
}

// Deployed reads the release that a HelmRelease has deployed. It is nil if the latest
// revision is anything else. It stands in for a chart whose source is down.
func (c *Manager) Deployed(ctx context.Context, hr *model.Def) (_ *Deployed, err error) {
	t := c.newTarget(hr, hr.Release.Key(), nil)
	if t.history, err = c.observe(ctx, t.release); err != nil {
		return nil, err
	}
	latest := t.history.latest()
	if latest.status != helmrelease.StatusDeployed || latest.action == "" || !latest.owner.Is(hr.Ref.Key()) || (latest.recordUID != "" && latest.recordUID != latest.uid) {
		return nil, nil
	}
	stored, err := t.load(ctx, latest.version)
	if err != nil || stored.unreadable {
		return nil, err
	}
	return &Deployed{stored.release}, nil
}

// ReadFile returns a file of the chart, or fails with fs.ErrNotExist.
func (d *Deployed) ReadFile(name string) ([]byte, error) {
	for _, file := range d.release.Chart.Files {
		if file.Name == path.Clean(name) {
			return file.Data, nil
		}
	}
	return nil, fs.ErrNotExist
}

// HasValues reports whether an upgrade with these values would leave the release's
// as they are. With reset unset, an upgrade merges them into the release's.
func (d *Deployed) HasValues(values map[string]any, reset bool) bool {
	if !reset {
		values = chartutil.CoalesceTables(runtime.DeepCopyJSON(values), runtime.DeepCopyJSON(d.release.Config))
	}
	return sameJSON(d.release.Config, values)
}
