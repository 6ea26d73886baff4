package cli

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/helmoperator/helm-operator/internal/view"
)

func colourOf(state view.State) colour {
	switch {
	case state.Ready == metav1.ConditionFalse:
		return red
	case state.Succeeded():
		return green
	}
	return yellow
}

// age is never negative, even if the cluster's clock is ahead of this machine's.
func (a *app) age(since time.Time) string {
	return duration.HumanDuration(max(0, a.clock.Since(since)))
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
