package source

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/source/chartbuild"
)

// assemblyMemory is reserved for any chart that is not small, since its size is known only at the end.
// It is enough for a chart at the limit of 100 MiB, with its parsed and its packed form.
const assemblyMemory = 300 << 20

// Assembly bounds the memory that charts take. The zero value sets no bound.
type Assembly struct {
	// Memory is shared by the large charts that are being assembled.
	Memory *worker.Budget
	// Dir holds the files of large charts once they are assembled.
	Dir string
}

// begin returns the context and the options for assembling one chart. Call end when that is done.
func (a Assembly) begin(ctx context.Context, allowPadding bool) (_ context.Context, _ []chartbuild.Option, end func()) {
	ctx, end = a.Memory.Begin(ctx)
	admit := func(size int) {
		if size > worker.SmallChart {
			// An interrupted pass finishes the chart without a reservation, because others are waiting for that chart too.
			_ = worker.Reserve(ctx, assemblyMemory)
		}
	}
	return ctx, []chartbuild.Option{chartbuild.AllowPadding(allowPadding), chartbuild.KeepIn(a.Dir), chartbuild.OnGrowth(admit)}, end
}

func (a Assembly) fromArchive(ctx context.Context, archive []byte, allowPadding bool) (*chartbuild.Chart, error) {
	_, options, end := a.begin(ctx, allowPadding)
	defer end()
	return chartbuild.FromArchive(archive, options...)
}
