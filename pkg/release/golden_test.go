package release

import (
	"strings"
	"testing"

	"github.com/go-kit/log"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	helmrelease "helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// The values in this file are what the released version computes and stores. Do not
// update one to make a test pass. Another digest upgrades every release, another
// series retries every failure, and another id voids every approval.

type goldenChart struct{ Chart }

func (goldenChart) Digest() string { return "digest-of-the-chart" }

// goldenRun takes the spec in YAML, as users write it.
func goldenRun(t *testing.T, spec string, h history, annotations map[string]string) *run {
	t.Helper()
	hr := &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "uid-of-web", Generation: 7, Annotations: annotations}}
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &hr.Spec))
	clients, err := cluster.NewClients(&rest.Config{Host: "127.0.0.1:1"}) // No request is made.
	require.NoError(t, err)
	client := &Manager{clients: clients, accounts: cluster.NewAccounts(clients, ""), options: Options{Logger: log.NewNopLogger()}}
	r, err := client.newRunOn(h, Request{Def: fluxv1.DefOf(hr), Chart: goldenChart{}, Salt: "uid-of-a-secret", Values: map[string]any{
		"text": "<a> & ü", "numbers": []any{1.0, 0.5, 12345678901.0, 1e21}, "nested": map[string]any{"on": true, "gone": nil, "empty": map[string]any{}},
	}}, nil)
	require.NoError(t, err)
	return r
}

func TestReleaseDigestIsAsReleased(t *testing.T) {
	digest := func(spec string) string { return goldenRun(t, spec, nil, nil).want.digest }
	assert.Equal(t, "82b3c767c018aca8838141c1144fd0cb86f142bd", digest("{}"))
	assert.Equal(t, "82b3c767c018aca8838141c1144fd0cb86f142bd", digest("{timeout: 5, wait: true, forceUpgrade: true, resetValues: true, crds: Create}"))
	assert.Equal(t, "f1b8d2693b831a799e7929513d6fbabfa4ddde04", digest("resetValues: false"))
	assert.Equal(t, "ea2fb836afc73d47b396bcd316de0f4c9cf2dd43", digest("skipCRDs: true"))
	assert.Equal(t, "ea2fb836afc73d47b396bcd316de0f4c9cf2dd43", digest("crds: Skip"))
	assert.Equal(t, "b0483b80eb9e116034131184ebea0db7dca83418", digest("crds: CreateReplace"))
	assert.Equal(t, "f6ece2f4276e3015eedddac4cd9fb25a59699070", digest(`postRenderers: [{kustomize: {
		images: [{name: nginx, newName: mirror/nginx, newTag: "1.27"}],
		patches: [{patch: "[]", target: {kind: Deployment, name: web}}]}}]`))
}

func TestSeriesIsAsReleased(t *testing.T) {
	assert.Equal(t, "d6f70e018c8422da3743a3f6088e245de7878ca0", goldenRun(t, "{}", nil, nil).want.series)
	assert.Equal(t, "595ec24ce18cd8487919c19354f087ed4712d280", goldenRun(t, "{}", nil, map[string]string{"reconcile.fluxcd.io/requestedAt": "noon"}).want.series)
}

func TestPlanIDIsAsReleased(t *testing.T) {
	id := func(spec string, h ...revision) string { return goldenRun(t, spec, h, nil).change().ID }
	ours := revision{version: 1, status: helmrelease.StatusDeployed, uid: "uid-1", stamp: stamp{action: Install, digest: "first"}}
	failed := revision{version: 2, status: helmrelease.StatusFailed, uid: "uid-2", stamp: stamp{action: Upgrade, digest: "second"}}
	byHand := revision{version: 2, status: helmrelease.StatusDeployed, uid: "uid-2"}
	assert.Equal(t, "2dbea365ae1fbd0c", id("{}"))
	assert.Equal(t, "2ee0c5f9e31916c9", id("{}", ours))
	assert.Equal(t, "2ee0c5f9e31916c9", id("{}", ours, failed))
	assert.Equal(t, "353b760067ebea00", id("{}", ours, byHand))
	assert.Equal(t, "5e2a1add820358eb", id("{releaseName: store, targetNamespace: live, serviceAccountName: deployer, forceUpgrade: true, deletionPolicy: Orphan}", ours))
}

func TestRecordMetadataIsAsReleased(t *testing.T) {
	written := stamp{
		owner: ownerFor(types.NamespacedName{Namespace: "shop", Name: "web"}), action: Rollback, digest: "the-digest", series: "the-series",
		failures: 2, interruptions: 1, outcome: outcomeInterrupted, superseded: true, failed: Upgrade, test: testFailedLate,
		cause: "why", rollbackCause: "why not", ships: "widgets.example.com", secrets: "/db/password",
	}
	stored := metav1.ObjectMeta{
		Labels: map[string]string{
			"version":                        "3",
			"helm.fluxcd.io/owner-namespace": "shop",
			"helm.fluxcd.io/owner-name":      "web",
			"helm.fluxcd.io/revision":        "3",
			"helm.fluxcd.io/action":          "rollback",
			"helm.fluxcd.io/digest":          "the-digest",
			"helm.fluxcd.io/series":          "the-series",
			"helm.fluxcd.io/failures":        "2",
			"helm.fluxcd.io/interruptions":   "1",
			"helm.fluxcd.io/outcome":         "interrupted",
			"helm.fluxcd.io/superseded":      "true",
			"helm.fluxcd.io/failed":          "upgrade",
			"helm.fluxcd.io/test":            "failed-late",
		},
		Annotations: map[string]string{
			"helm.fluxcd.io/cause":          "why",
			"helm.fluxcd.io/rollback-cause": "why not",
			"helm.fluxcd.io/ships-crds":     "widgets.example.com",
			"helm.fluxcd.io/secret-values":  "/db/password",
		},
	}
	assert.Equal(t, stored.Labels, overlay(map[string]string{"version": "3"}, written.labels(3)))
	assert.Equal(t, stored.Annotations, overlay(nil, written.annotations()))
	assert.Equal(t, written, readStamp(&stored))

	assert.Equal(t, []Action{"install", "upgrade", "rollback", "adopt", "test"}, []Action{Install, Upgrade, Rollback, adopted, Test})
	assert.Equal(t, []outcome{"interrupted", "conflict", "removing", "deleting"}, []outcome{outcomeInterrupted, outcomeConflict, outcomeRemoving, outcomeDeleting})
	assert.Equal(t, []testState{"due", "passed", "failed", "failed-late", "skipped"}, []testState{testDue, testPassed, testFailed, testFailedLate, testSkipped})
	assert.Equal(t, "long-long-long-long-lo_8f24b2dceb2da51b54b9f0805b633d51b3de3b44", ownerFor(types.NamespacedName{Name: strings.Repeat("long-", 20) + "name"}).name)
}
