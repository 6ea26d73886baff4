package release

import (
	"context"
	"io/fs"
	"path"

	"github.com/helmoperator/helm-operator/internal/helm/compare"
	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Deployed is what Helm's record of a deployed release says that it was made from.
type Deployed struct {
	release *storage.Release
}

// Deployed reads the release that a HelmRelease has deployed. It is nil if the latest
// revision is anything else. It stands in for a chart whose source is down.
func (m *Manager) Deployed(ctx context.Context, def *model.Def) (*Deployed, error) {
	history, err := m.index.Observe(ctx, def.Release)
	if err != nil {
		return nil, err
	}
	latest := history.Latest()
	restored := latest.RecordUID != "" && latest.RecordUID != latest.UID
	if latest.Status != storage.Deployed || !latest.IsMadeBy(storage.OwnerFor(def.Ref)) || restored {
		return nil, nil
	}
	stored, err := m.newTarget(def, def.Release, history, nil).latestRecord(ctx)
	if err != nil || stored.Unreadable {
		return nil, err
	}
	return &Deployed{stored.Release}, nil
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
		values = render.ReuseValues(values, d.release.Values)
	}
	return compare.SameJSON(d.release.Values, values)
}
