package wait

import (
	"context"
	"fmt"
	"time"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// quietWait is how long a wait goes unreported. Most are over sooner, and then cost no
// write of a status.
const quietWait = 2 * time.Second

// progress tells a Waiter's Progress what one wait is for, whenever that changes.
type progress struct {
	tell func(ctx context.Context, what string)
	// format has a %s for the objects.
	format, told string
	began        time.Time
}

func (w Waiter) beginProgress(format string) *progress {
	return &progress{tell: w.Progress, format: format, began: time.Now()}
}

func (p *progress) note(ctx context.Context, pending ...*manifest.Object) {
	const shown = 3
	if p.tell == nil || len(pending) == 0 || time.Since(p.began) < quietWait {
		return
	}
	names := manifest.Names(pending[:min(len(pending), shown)])
	if len(pending) > shown {
		names += " and others"
	}
	if what := fmt.Sprintf(p.format, names); what != p.told {
		p.told = what
		p.tell(ctx, what)
	}
}
