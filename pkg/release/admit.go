package release

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

const (
	// smallChart is the size up to which a chart is loaded without waiting for memory. The
	// number of workers bounds what those take.
	smallChart = 1 << 20
	// copiesOfChart is about how many copies of a chart a release has at once: the loaded one,
	// those on the way to the rendering child, and those in the child.
	copiesOfChart = 8
)

// admit waits until there is memory for the requested chart. The run keeps that until it ends.
func (r *run) admit(ctx context.Context) error {
	size := r.request.ChartSize
	if size <= smallChart {
		return nil
	}
	return worker.Reserve(ctx, copiesOfChart*size)
}
