package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/rig"
)

// beginSlowDeletion sends the deletion of a HelmRelease, which an admission webhook then holds until
// finish is called. By that time the API server has seen that the object has no finalizer.
func (w *eitherAPI) beginSlowDeletion(name string) (finish func()) {
	w.t.Helper()
	var sawDryRun, sawDeletion atomic.Bool
	allowed := make(chan struct{})
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) != nil {
			return
		}
		if *review.Request.DryRun {
			sawDryRun.Store(true)
		} else {
			sawDeletion.Store(true)
			select {
			case <-allowed:
			case <-w.t.Context().Done():
			}
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(reply).Encode(review)
	}))
	w.t.Cleanup(webhook.Close)

	configurations := w.cluster.Core.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	must(configurations.Create(w.ctx, &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: w.ns},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "slow.example.com", AdmissionReviewVersions: []string{"v1"}, TimeoutSeconds: new(int32(30)),
			SideEffects: new(registrationv1.SideEffectClassNone), FailurePolicy: new(registrationv1.Ignore),
			ClientConfig:      registrationv1.WebhookClientConfig{URL: &webhook.URL, CABundle: rig.CertificateOf(webhook)},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: w.ns}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Delete},
				Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"helmreleases"}},
			}},
		}},
	}, metav1.CreateOptions{}))
	becomes(w.world, "the webhook is called", true, func() bool {
		w.NoError(w.helmReleases().Delete(w.ctx, name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}))
		return sawDryRun.Load()
	})

	deleted := make(chan error, 1)
	go func() { deleted <- w.helmReleases().Delete(w.ctx, name, metav1.DeleteOptions{}) }()
	becomes(w.world, "the deletion has reached the webhook", true, sawDeletion.Load)
	return func() {
		close(allowed)
		w.NoError(<-deleted)
		w.NoError(configurations.Delete(w.ctx, w.ns, metav1.DeleteOptions{}))
	}
}

func TestHelmReleaseThatGoesDespiteItsFinalizer(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		proxy := w.throughProxy()
		w.start()
		resumeWatches := proxy.HoldWatches()
		w.declare("web", "releaseName: web")
		finishDeletion := w.beginSlowDeletion("web")
		resumeWatches()
		w.stands("web", model.ReasonSucceeded)
		w.Equal(w.isFluxV2, w.exists("HelmChart", w.ns+"-web"))

		// The first deletion of the HelmChart fails.
		var refused atomic.Bool
		proxy.Judge(func(r *http.Request) rig.Fate {
			if r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "/helmcharts/") && !refused.Swap(true) {
				return rig.Refuse
			}
			return rig.Forward
		})
		finishDeletion()
		w.Empty(must(w.helmReleases().List(w.ctx, metav1.ListOptions{})).Items)
		w.awaitChartEvent("web", model.EventOrphaned)
		w.Equal(w.isFluxV2, refused.Load())
		w.False(w.exists("HelmChart", w.ns+"-web"))
		w.claimsBecome("")
		w.True(w.exists("Deployment", "web"))

		// Another HelmRelease of that name goes on with the release.
		w.deploy("web", "releaseName: web")
		w.Len(w.records("web"), 1)
	})
}
