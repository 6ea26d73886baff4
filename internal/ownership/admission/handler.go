// Package admission serves the optional validating webhook. It gives users a fast
// first answer, and is never the authority: whatever it cannot judge, it allows.
package admission

import (
	"context"
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// maxReview is twice the API server's limit on a request.
const maxReview = 6 << 20

// Judge says why an object should not be created, or "".
type Judge interface {
	AdmitHelmRelease(ctx context.Context, hr *v1.HelmRelease) (refusal string, err error)
	AdmitCRD(ctx context.Context, crd metav1.Object, dryRun bool) (refusal string, err error)
}

// Handler answers the API server's reviews at POST /validate.
func Handler(judge Judge) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /validate", func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReview)).Decode(&review) != nil || review.Request == nil {
			http.Error(w, "expected an AdmissionReview", http.StatusBadRequest)
			return
		}
		review.Request, review.Response = nil, respond(r.Context(), judge, review.Request)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // If the API server has gone, it lets the object pass.
	})
	return mux
}

func respond(ctx context.Context, judge Judge, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	refusal, err := decide(ctx, judge, request)
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: refusal == ""}
	if refusal != "" {
		response.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: redact.Presentable(refusal)}
	}
	if err != nil {
		response.Warnings = []string{"helm-operator could not check this object: " + redact.Presentable(err.Error())}
	}
	return response
}

func decide(ctx context.Context, judge Judge, request *admissionv1.AdmissionRequest) (refusal string, err error) {
	// Checking an update would block the very writes that settle a conflict.
	if request.Operation != admissionv1.Create {
		return "", nil
	}
	switch request.Kind.Kind {
	case "HelmRelease":
		var hr v1.HelmRelease
		if err := json.Unmarshal(request.Object.Raw, &hr); err != nil {
			return "", err
		}
		hr.Namespace = request.Namespace
		return judge.AdmitHelmRelease(ctx, &hr)
	case "CustomResourceDefinition":
		var crd metav1.PartialObjectMetadata
		if err := json.Unmarshal(request.Object.Raw, &crd); err != nil {
			return "", err
		}
		return judge.AdmitCRD(ctx, &crd, ptr.Deref(request.DryRun, false))
	}
	return "", nil
}
