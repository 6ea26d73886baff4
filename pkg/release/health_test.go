package release

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/kube/health"
	"github.com/helmoperator/helm-operator/internal/model"
)

func TestANewRevisionHasItsTimeoutToBecomeHealthy(t *testing.T) {
	starting := health.Findings{Unhealthy: []string{"Deployment web"}}
	for name, row := range map[string]struct {
		found  health.Findings
		latest string
		before model.Health
		want   string
	}{
		"healthy":                 {latest: "deployed recent", want: model.ReasonHealthy},
		"starting":                {starting, "deployed recent", model.Health{Revision: 1, Status: metav1.ConditionTrue}, model.ReasonProgressing},
		"still starting":          {starting, "deployed recent", model.Health{Revision: 2, Status: metav1.ConditionUnknown}, model.ReasonProgressing},
		"past the timeout":        {starting, "deployed", model.Health{Revision: 2, Status: metav1.ConditionUnknown}, model.ReasonUnhealthy},
		"broken after its start":  {starting, "deployed recent", model.Health{Revision: 2, Status: metav1.ConditionTrue}, model.ReasonUnhealthy},
		"the upgrade has failed":  {starting, "failed recent", model.Health{}, model.ReasonUnhealthy},
		"waiting would be no use": {health.Findings{Unhealthy: []string{"Job web"}, Failed: true}, "deployed recent", model.Health{}, model.ReasonUnhealthy},
	} {
		def := goalFor(plain).def
		def.Reported.Health = row.before
		judged, again := healthOf(row.found, rev(2, row.latest), def, now)
		require.Equal(t, row.want, judged.Reason, name)
		require.Equal(t, row.want == model.ReasonProgressing, again.Equal(now.Add(5*time.Minute)), name)
	}
	many, _ := healthOf(health.Findings{Unhealthy: strings.Fields("a b c d e f g")}, rev(2, "deployed"), goalFor(plain).def, now)
	require.Equal(t, "revision 2: a; b; c; d; e; and 2 more", many.Message())
}
