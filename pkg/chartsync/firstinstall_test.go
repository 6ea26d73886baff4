package chartsync

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestOnlyAFirstInstallThatALeaseDescribesDelaysItsStatus(t *testing.T) {
	for name, row := range map[string]struct {
		change func(*pass, *model.ReleaseState)
		action model.Action
		want   bool
	}{
		"a first install":        {func(*pass, *model.ReleaseState) {}, model.Install, true},
		"an upgrade":             {func(*pass, *model.ReleaseState) {}, model.Upgrade, false},
		"after earlier records":  {func(_ *pass, before *model.ReleaseState) { before.Revision = 1 }, model.Install, false},
		"the pass's second":      {func(p *pass, _ *model.ReleaseState) { p.start = &delayedWrite{} }, model.Install, false},
		"with a status":          {func(p *pass, _ *model.ReleaseState) { p.def.Reported.Conditions = []model.Condition{{}} }, model.Install, false},
		"after a move":           {func(p *pass, _ *model.ReleaseState) { p.def.Installed.Name = "old" }, model.Install, false},
		"in another cluster":     {func(p *pass, _ *model.ReleaseState) { p.def.KubeConfig = &model.KubeConfig{} }, model.Install, false},
		"with records elsewhere": {func(p *pass, _ *model.ReleaseState) { p.def.TargetNamespace = "other" }, model.Install, false},
	} {
		p, before := &pass{def: &model.Def{Release: model.ReleaseID{Namespace: "shop", Name: "web"}, TargetNamespace: "shop"}}, model.ReleaseState{}
		row.change(p, &before)
		require.Equal(t, row.want, mayDelayStatus(p, row.action, before), name)
	}
}

func TestDelayedWriteIsMadeOnceOrNever(t *testing.T) {
	for name, row := range map[string]struct {
		after time.Duration
		end   func(*delayedWrite)
		want  int64
	}{
		"a quick install":          {quickInstall / 2, (*delayedWrite).drop, 0},
		"a slow one":               {quickInstall + 1, (*delayedWrite).drop, 1},
		"a quick one with a wait":  {quickInstall / 2, (*delayedWrite).hasten, 1},
		"a wait after a slow part": {quickInstall + 1, (*delayedWrite).hasten, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			var writes atomic.Int64
			write := delay(clock.RealClock{}, quickInstall, func() { writes.Add(1) })
			time.Sleep(row.after)
			row.end(write)
			require.Equal(t, row.want, writes.Load(), name)
			time.Sleep(time.Hour)
			write.hasten()
			require.Equal(t, row.want, writes.Load(), name)
		})
	}
}
