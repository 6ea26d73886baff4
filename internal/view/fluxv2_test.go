package view

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// fluxV2Release is shop/NAME at generation 2, whose status.observedGeneration lags.
func fluxV2Release(t *testing.T, name, spec string, conditions ...string) *HelmRelease {
	t.Helper()
	object := &fluxv2.HelmRelease{}
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, `{metadata: {namespace: shop, name: %s, generation: 2},
spec: {chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts, namespace: flux}}}, %s},
status: {observedGeneration: 1, helmChart: flux/shop-web, conditions: [%s]}}`, name, spec, strings.Join(conditions, ", ")), object))
	return FromFluxV2(object)
}

func condition(kind, status, reason, message string) string {
	return fmt.Sprintf("{type: %s, status: %q, reason: %s, message: %q, observedGeneration: 2}", kind, status, reason, message)
}

func TestStateAndAdviceForFluxV2(t *testing.T) {
	ready := func(status, reason string) string { return condition("Ready", status, reason, "") }
	stalled := func(reason string) string { return ", " + condition("Stalled", "True", reason, "") }
	older := strings.Replace(ready("True", "InstallSucceeded"), "Generation: 2", "Generation: 1", 1)
	for _, row := range []struct{ spec, conditions, reason, text, commands string }{
		{"", "", "Pending", "flux-v2 in --apis", ""},
		{"", older, "Pending", "flux-v2 in --apis", ""},
		{"suspend: true", older, "Suspended", "Resume it", "resume shop/web"},
		{"", ready("True", "UpgradeSucceeded"), "Succeeded", "Nothing", ""},
		{"", ready("True", "UpgradeSucceeded") + ", " + condition("Drifted", "True", "DriftDetected", ""), "Drifted", "Undo the change", ""},
		{"", ready("Unknown", "Progressing"), "Progressing", "under way", "get shop/web --watch"},
		{"", ready("False", "UpgradeFailed"), "UpgradeFailed", "keeps trying", "sync shop/web --wait"},
		{"", ready("False", "RollbackSucceeded") + stalled("RetriesExceeded"), "RollbackSucceeded", "flux reconcile --reset", "sync shop/web --wait"},
		{"", ready("False", "UpgradeFailed") + stalled("MissingRollbackTarget"), "UpgradeFailed", "no good revision", "sync shop/web --wait"},
		{"", ready("False", "DependencyCycle") + stalled("DependencyCycle"), "DependencyCycle", "one link", ""},
		{"", ready("False", "SourceNotReady"), "SourceNotReady", "HelmRepository flux/charts or HelmChart flux/shop-web", "describe flux/charts; describe flux/shop-web"},
		{"", ready("False", "ValuesError"), "ValuesError", "spec.valuesFrom", ""},
		{"", ready("Unknown", "OutsideWindow"), "OutsideWindow", "--ignore-windows", ""},
		{"", condition("Ready", "False", "DependencyNotReady", "waiting for HelmRelease data/db, which is not ready yet"), "DependencyNotReady", "the dependency", "why data/db"},
		{"", condition("Ready", "False", "DependencyNotReady", "dependency 'data/db' is not ready"), "DependencyNotReady", "the dependency", "why data/db"},
	} {
		e := explain(fluxV2Release(t, "web", row.spec, row.conditions), surroundings{})
		assert.Equal(t, row.reason, e.Reason, row.conditions)
		assert.Contains(t, e.Next.Text, row.text, row.conditions)
		assert.Equal(t, row.commands, summary(e.Next.Commands...), row.conditions)
		assert.Equal(t, "web * in HelmRepository flux/charts", e.Source)
	}

	e := explain(fluxV2Release(t, "web", ""), surroundings{leases: []string{"flux/leader"}})
	require.Contains(t, e.Warnings[0], "helm-controller holds the Lease flux/leader")
	require.Contains(t, e.Next.Text, "stop it")
}

func TestAdviceOnAClaimKeepsAFluxV2ReleaseBeforeItDeletes(t *testing.T) {
	hr := fluxV2Release(t, "web", "", condition("Ready", "False", "ReleaseClaimConflict", ""))
	for want, holder := range map[string]*HelmRelease{
		`patch shop/old --type merge -p {"spec":{"suspend":true}} && delete shop/old`:            fluxV2Release(t, "old", "releaseName: web"),
		`patch shop/old --type merge -p {"spec":{"deletionPolicy":"Orphan"}} && delete shop/old`: helmRelease(t, "old", "releaseName: web", ""),
		"": fluxV2Release(t, "old", "releaseName: web, targetNamespace: other"),
	} {
		commands := explain(hr, surroundings{holder: holder}).Next.Commands
		require.Equal(t, want, summary(commands...))
		for _, command := range commands {
			require.Equal(t, []model.API{holder.Ref.API, holder.Ref.API}, []model.API{command.API, command.Then.API})
		}
	}
}

func TestSnapshotsCompleteTheHistory(t *testing.T) {
	snapshots := []model.Snapshot{{Version: 3, Status: "deployed", Action: model.Rollback}, {Version: 2, Status: "failed", Action: model.Upgrade}}
	require.Equal(t, []Revision{{Revision: 1}, {Revision: 3, Action: model.Rollback}}, withSnapshots([]Revision{{Revision: 1}, {Revision: 3}}, snapshots))
	require.Equal(t, []Revision{{Revision: 2, Status: "failed", Action: model.Upgrade}, {Revision: 3, Status: "deployed", Action: model.Rollback}}, withSnapshots(nil, snapshots))
}

// apiServer serves each API in one of these ways: it "has" shop/web, is "empty", is "absent",
// is "forbidden", or is "absent and forbidden".
func apiServer(t *testing.T, v1, v2 string) *cluster.Clients {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		way, version := v1, "helm.fluxcd.io/v1"
		if strings.Contains(r.URL.Path, "toolkit") {
			way, version = v2, "helm.toolkit.fluxcd.io/v2"
		}
		object := fmt.Sprintf(`{"apiVersion": %q, "kind": "HelmRelease", "metadata": {"namespace": "shop", "name": "web"}}`, version)
		w.Header().Set("Content-Type", "application/json")
		switch isDiscovery, isList := strings.HasSuffix(r.URL.Path, version), strings.HasSuffix(r.URL.Path, "helmreleases"); {
		case strings.Contains(way, "forbidden") && !isDiscovery:
			w.WriteHeader(http.StatusForbidden)
		case strings.Contains(way, "absent"), way == "empty" && !isList && !isDiscovery:
			w.WriteHeader(http.StatusNotFound)
		case isList:
			fmt.Fprintf(w, `{"apiVersion": %q, "kind": "HelmReleaseList", "items": [%s]}`, version, map[string]string{"has": object}[way])
		default:
			fmt.Fprint(w, object)
		}
	}))
	t.Cleanup(server.Close)
	clients, err := cluster.NewClients(&rest.Config{Host: server.URL, QPS: 1000, Burst: 1000})
	require.NoError(t, err)
	return clients
}

func TestEitherAPIOrBoth(t *testing.T) {
	describe := func(err error, found ...*HelmRelease) string {
		if err != nil {
			return err.Error()
		}
		var apis []string
		for _, hr := range found {
			if hr != nil {
				apis = append(apis, hr.API().Name)
			}
		}
		return fmt.Sprint(apis)
	}
	for _, row := range []struct{ v1, v2, found, listed string }{
		{"has", "absent", "[flux-v1]", "[flux-v1]"},
		{"absent", "has", "[flux-v2]", "[flux-v2]"},
		{"has", "forbidden", "[flux-v1]", "[flux-v1]"},
		{"empty", "forbidden", "[]", "[]"},
		{"absent and forbidden", "empty", "[]", "[]"},
		{"has", "has", "choose one with --api=flux-v1 or --api=flux-v2", "[flux-v1 flux-v2]"},
		{"forbidden", "absent", "helmreleases.helm.fluxcd.io", "helmreleases.helm.fluxcd.io"},
		{"absent and forbidden", "forbidden", "helmreleases.helm.toolkit.fluxcd.io", "helmreleases.helm.toolkit.fluxcd.io"},
		{"absent", "absent", "[]", "the cluster has no HelmRelease CRD"},
	} {
		clients := apiServer(t, row.v1, row.v2)
		hr, err := Find(t.Context(), clients, APIs(), types.NamespacedName{Namespace: "shop", Name: "web"})
		assert.Contains(t, describe(err, hr), row.found, row)
		listed, err := List(t.Context(), clients, APIs(), "shop", "")
		assert.Contains(t, describe(err, listed...), row.listed, row)
	}
}
