package release

import (
	"testing"

	"github.com/go-kit/log"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// The values in this file are what the released version computes and stores. Do not
// update one to make a test pass. Another digest upgrades every release, another
// attempt key retries every failure, and another id voids every approval.

type goldenChart struct{ Chart }

func (goldenChart) Digest() string { return "digest-of-the-chart" }

// goldenRun takes the spec in YAML, as users write it.
func goldenRun(t *testing.T, spec string, h storage.History, annotations map[string]string) *run {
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

func TestAttemptKeyIsAsReleased(t *testing.T) {
	assert.Equal(t, "d6f70e018c8422da3743a3f6088e245de7878ca0", goldenRun(t, "{}", nil, nil).want.attemptKey)
	assert.Equal(t, "595ec24ce18cd8487919c19354f087ed4712d280", goldenRun(t, "{}", nil, map[string]string{"reconcile.fluxcd.io/requestedAt": "noon"}).want.attemptKey)
}

func TestPlanIDIsAsReleased(t *testing.T) {
	id := func(spec string, h ...storage.Revision) string { return goldenRun(t, spec, h, nil).change().ID }
	ours := storage.Revision{Version: 1, Status: storage.Deployed, UID: "uid-1", Labels: storage.Labels{Action: model.Install, Digest: "first"}}
	failed := storage.Revision{Version: 2, Status: storage.Failed, UID: "uid-2", Labels: storage.Labels{Action: model.Upgrade, Digest: "second"}}
	byHand := storage.Revision{Version: 2, Status: storage.Deployed, UID: "uid-2"}
	assert.Equal(t, "2dbea365ae1fbd0c", id("{}"))
	assert.Equal(t, "2ee0c5f9e31916c9", id("{}", ours))
	assert.Equal(t, "2ee0c5f9e31916c9", id("{}", ours, failed))
	assert.Equal(t, "353b760067ebea00", id("{}", ours, byHand))
	assert.Equal(t, "5e2a1add820358eb", id("{releaseName: store, targetNamespace: live, serviceAccountName: deployer, forceUpgrade: true, deletionPolicy: Orphan}", ours))
}
