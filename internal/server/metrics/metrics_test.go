package metrics

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

func registered(t *testing.T, defs ...*model.Def) (_ *Metrics, scrape func() string) {
	registry, none := prometheus.NewRegistry(), func() int { return 0 }
	m := Register(registry, Sources{
		HelmReleases: func() []*model.Def { return defs }, Claims: func() []*claims.Lease { return nil },
		Leading: func() bool { return true }, QueueLength: none, Clones: none, Mirrors: none,
	})
	m.RegisterFlux(registry)
	return m, func() string {
		response := httptest.NewRecorder()
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		require.Equal(t, http.StatusOK, response.Code, response.Body.String())
		return response.Body.String()
	}
}

func webIn(api model.API, cluster string, status metav1.ConditionStatus, reason string) *model.Def {
	ready := model.Condition{Type: "Ready", Status: status, Reason: reason}
	return &model.Def{
		Ref: model.Ref{API: api, Namespace: "shop", Name: "web"}, Release: model.ReleaseID{Cluster: cluster, Namespace: "shop", Name: "web"},
		Reported: model.Reported{Ready: ready, Conditions: []model.Condition{ready}},
	}
}

func TestOneNameInTwoAPIsAndTwoClusters(t *testing.T) {
	local, remote := webIn(model.FluxV1, "", "True", model.ReasonSucceeded), webIn(model.FluxV2, "edge", "False", model.ReasonOutsideWindow)
	m, scrape := registered(t, local, remote, webIn(model.FluxV2, "", "False", model.ReasonReleaseClaimConflict))
	for i, def := range []*model.Def{local, remote} {
		m.PassFinished(def.Release, time.Second, true)
		m.Repaired(def.Release, 1+i)
		m.Reconciled(def, time.Second, def.Reported.Ready, nil)
	}
	ofLocal := []string{
		`release_condition_info{condition="Ready",release_name="web",target_namespace="shop"} 1`,
		`release_action_duration_seconds_count{action="sync",release_name="web",success="true",target_namespace="shop"} 1`,
		`release_drift_repairs_total{release_name="web",target_namespace="shop"} 1`,
	}
	ofRemote := []string{
		`release_action_duration_seconds_count{action="sync",release_name="web",success="true",target_cluster="edge",target_namespace="shop"} 1`,
		`release_drift_repairs_total{release_name="web",target_cluster="edge",target_namespace="shop"} 2`,
		`gotk_reconcile_duration_seconds_count{kind="HelmRelease",name="web",namespace="shop"} 1`,
	}
	m.ForgetHelmRelease(local.Ref)
	before := scrape()
	require.Contains(t, before, `release_condition_info{condition="Ready",release_name="web",target_cluster="edge",target_namespace="shop"} -1`)
	require.Contains(t, before, `release_held_info{reason="OutsideWindow",release_name="web",target_cluster="edge",target_namespace="shop"} 1`)
	require.Contains(t, before, `controller_runtime_reconcile_total{controller="helmrelease",result="requeue_after"} 1`)
	require.Contains(t, before, `controller_runtime_reconcile_time_seconds_count{controller="helmrelease"} 1`)

	m.Forget(remote.Release)
	m.ForgetHelmRelease(remote.Ref)
	after := scrape()
	for _, series := range ofLocal {
		require.Contains(t, after, series)
	}
	for _, series := range ofRemote {
		require.Contains(t, before, series)
		require.NotContains(t, after, series)
	}
}

func TestARemoteReleaseIsNeverShownAsALocalOne(t *testing.T) {
	installed, unreachable := webIn(model.FluxV2, "", "True", model.ReasonSucceeded), webIn(model.FluxV1, "", "False", model.ReasonClusterUnreachable)
	installed.KubeConfig, unreachable.KubeConfig = &model.KubeConfig{Secret: "a"}, &model.KubeConfig{Secret: "b"}
	installed.Installed = model.ReleaseID{Cluster: "edge", Namespace: "shop", Name: "web"}
	_, scrape := registered(t, installed, unreachable)
	require.Contains(t, scrape(), `{condition="Ready",release_name="web",target_cluster="edge",target_namespace="shop"} 1`)
	require.Contains(t, scrape(), `{condition="Ready",release_name="web",target_cluster="shop/b",target_namespace="shop"} -1`)
	require.NotContains(t, scrape(), `release_name="web",target_namespace`)
}

func TestTheResultOfAPass(t *testing.T) {
	failed := errors.New("failed")
	for _, c := range []struct {
		def   model.Def
		ready model.Condition
		err   error
		want  string
	}{
		{ready: model.Condition{Status: "True"}, want: resultRequeueAfter},
		{ready: model.Condition{Status: "False", Reason: model.ReasonDependencyNotReady}, want: resultRequeueAfter},
		{ready: model.Condition{Status: "False", Reason: model.ReasonSourceNotReady}, err: failed, want: resultRequeueAfter},
		{ready: model.Condition{Status: "False", Reason: "UpgradeFailed"}, want: resultError},
		{ready: model.Condition{Status: "True"}, err: failed, want: resultError},
		{def: model.Def{Suspend: true}, ready: model.Condition{Status: "False"}, want: resultSuccess},
		{def: model.Def{Deleting: true}, err: failed, want: resultError},
	} {
		require.Equal(t, c.want, resultOf(&c.def, c.ready, c.err), "%+v, %v", c.ready, c.err)
	}
}
