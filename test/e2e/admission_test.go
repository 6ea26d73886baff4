package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/helmoperator/helm-operator/internal/ownership/admission"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// installWebhook applies deploy/admission.yaml for an operator on loopback, and
// returns that operator's flag. HelmReleases are checked only in namespaces
// labelled "admission", since most tests need their duplicates to get in.
func installWebhook(cluster *rig.Cluster) (flag string, err error) {
	text, readErr := os.ReadFile(filepath.Join(rig.Root(), "deploy", "admission.yaml"))
	address, addressErr := rig.FreeAddress()
	if err := errors.Join(readErr, addressErr); err != nil {
		return "", err
	}
	// The Service that comes first has no use here.
	manifest := string(text[bytes.LastIndex(text, []byte("---")):])
	manifest = regexp.MustCompile(`service:(\n {8}.*)+`).ReplaceAllString(manifest, "url: https://"+address+"/validate")
	manifest = strings.Replace(manifest, "    rules:", "    namespaceSelector: {matchExpressions: [{key: admission, operator: Exists}]}\n    rules:", 1)
	// Under the race detector, on a busy machine, the shipped timeout would let objects pass.
	_, err = cluster.Kubectl(strings.ReplaceAll(manifest, "timeoutSeconds: 3", "timeoutSeconds: 30"), "apply", "-f", "-")
	return "--admission-listen=" + address, err
}

// tryCreate returns kubectl's complaint, or "".
func (w *world) tryCreate(manifest string, args ...string) string {
	if _, err := w.cluster.Kubectl(manifest, append([]string{"create", "-n", w.ns, "-f", "-"}, args...)...); err != nil {
		return err.Error()
	}
	return ""
}

// guards waits until the webhook refuses, or lets pass, a second HelmRelease for "web".
func (w *world) guards(refuses bool) {
	w.t.Helper()
	becomes(w, "a duplicate is refused", refuses, func() bool {
		return strings.Contains(w.tryCreate(w.manifest("probe", "releaseName: web"), "--dry-run=server"), "is claimed by")
	})
}

func awaitWebhook(ctx context.Context, cluster *rig.Cluster) error {
	return rig.Until(ctx, func() error {
		bundle, err := cluster.Kubectl("", "get", "validatingwebhookconfigurations", "-o", "jsonpath={.items[0].webhooks[1].clientConfig.caBundle}")
		if bundle == "" {
			return errors.Join(err, errors.New("the webhook's certificate is not trusted yet"))
		}
		return nil
	})
}

func TestWebhookRefusesDuplicatesOnCreateOnly(t *testing.T) {
	w := shared(t)
	w.kubectl("label", "namespace", w.ns, "admission=on")
	w.commitAt("exclusive", rig.SampleChart().With(rig.Files{"templates/hook.yaml": hookPod("pre-delete", "hookImage")}))
	w.install("web", "chart: {path: exclusive}, values: {hookImage: endless}")
	w.guards(true)
	w.Contains(w.tryCreate(w.manifest("twin", "releaseName: web")), "release "+w.ns+"/web is claimed by HelmRelease "+w.ns+"/web")
	w.Contains(w.tryCreate(w.manifest("twin", "chart: {path: ./exclusive/}")), "exclusive in this cluster is claimed by HelmRelease "+w.ns+"/web")
	w.Contains(w.tryCreate(w.manifest("web")), "already exists")

	w.install("twin")
	w.edit("twin", "releaseName: web")
	w.reports("twin", v1.ReasonReleaseClaimConflict)
	w.edit("twin", "releaseName: twin")

	// A holder on its way out refuses nobody.
	w.remove("HelmRelease", "web")
	w.Empty(w.tryCreate(w.manifest("heir", "releaseName: web")))
	w.edit("web", "deletionPolicy: Orphan")
	w.ready("heir")
}

func TestWebhookReservesCRDsOfOthers(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Outside")
	w.Empty(w.tryCreate(crd, "--dry-run=server"))
	w.Empty(w.bindings())

	before := time.Now()
	w.Empty(w.tryCreate(crd))
	entry, reserved := w.bindings()[name]
	w.True(reserved)
	w.Equal(crds.Outsider, entry.Owner)
	w.False(entry.Expires.Before(before.Add(crds.Lifetime)))

	// Without its CRD, the entry is what a create that is still under way has.
	w.remove(crdKind, name)
	w.gone(crdKind, name)
	w.commit(rig.Files{"templates/crd.yaml": crd})
	w.apply("web")
	w.ready("web")
	w.event("web", "Warning", "FailedReleaseSync", "is being created by other means")
	w.False(w.get(crdKind, name).GetCreationTimestamp().Time.Before(entry.Expires))
}

func withWebhook(t *testing.T, flags ...string) *world {
	w := isolated(t, flags...)
	w.NoError(w.cluster.InstallCRD(w.ctx))
	w.operator.Args = append(w.operator.Args, must(installWebhook(w.cluster)))
	w.kubectl("label", "namespace", w.ns, "admission=on")
	return w
}

func TestBurstThatPassesTheWebhookLeavesOneHolder(t *testing.T) {
	w := withWebhook(t, "--exclusive-chart=localhost*")
	proxy := w.throughProxy()
	w.start().install("web")
	w.guards(true)
	w.delete("web")

	// No claim can be made until all of them are in.
	admitted := make(chan struct{})
	proxy.Judge(func(r *http.Request) rig.Fate {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/leases") {
			<-admitted
		}
		return rig.Forward
	})
	stampede(20, w)
	close(admitted)
	soleWinner(19, w)
	w.Contains(w.tryCreate(w.manifest("late", w.spelling(0))), "is claimed by")

	w.operator.Kill()
	w.Empty(w.tryCreate(w.manifest("late", w.spelling(0))), "with the webhook down, everything passes")
	soleWinner(20, w.start())
}

func TestWebhookCertificates(t *testing.T) {
	w := withWebhook(t)
	w.start().install("web")
	w.guards(true)
	const name = "helm-operator-admission"
	stored := func() any { return w.in("default").field("Secret", name, "data").(map[string]any)["tls.crt"] }
	first := stored()

	// These stand in for the operator on later days. It still serves the first.
	issuer := &admission.Issuer{Client: w.cluster.Core, Configuration: name, Namespace: "default"}
	w.NoError(issuer.Ensure(w.ctx, time.Now().Add(59*24*time.Hour)))
	w.Equal(first, stored())
	w.NoError(issuer.Ensure(w.ctx, time.Now().Add(61*24*time.Hour)))
	w.NotEqual(first, stored())
	bundle := must(base64.StdEncoding.DecodeString(w.kubectl("get", "validatingwebhookconfiguration", name, "-o", "jsonpath={.webhooks[0].clientConfig.caBundle}")))
	w.Len(must(cert.ParseCertsPEM(bundle)), 2)
	w.guards(true)

	w.operator.Kill()
	dir := t.TempDir()
	w.operator.Args = append(w.operator.Args, "--admission-cert-dir="+dir)
	w.ErrorContains(w.operator.Start(w.ctx), "--admission-cert-dir must hold tls.crt and tls.key")
	mount := func() []byte {
		certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		w.NoError(err)
		w.NoError(rig.Files{"tls.crt": string(certificate), "tls.key": string(key)}.Write(dir))
		return certificate
	}
	mount()
	w.start().guards(false)
	w.kubectl("patch", "validatingwebhookconfiguration", name, "--type=json", "-p",
		fmt.Sprintf(`[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": %q}]`, base64.StdEncoding.EncodeToString(mount())))
	w.guards(true)
}
