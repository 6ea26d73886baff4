package release

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// copiesOfChart is about how many copies of a chart a release has at once: the loaded one,
// those on the way to the rendering child, and those in the child.
const copiesOfChart = 8

// admit waits until there is memory for the requested chart. The run keeps that until it ends.
func (r *run) admit(ctx context.Context) error {
	size := r.request.ChartSize
	if size <= worker.SmallChart {
		return nil
	}
	return worker.Reserve(ctx, copiesOfChart*size)
}
