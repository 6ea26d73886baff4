package admission

import (
	"context"
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

// maxReview is twice the API server's limit on a request.
const maxReview = 6 << 20

// Judge says why an object should not be created, or "".
type Judge interface {
	Admit(ctx context.Context, def *model.Def) (refusal string, err error)
	AdmitCRD(ctx context.Context, crd metav1.Object, dryRun bool) (refusal string, err error)
}

// Decoder turns the JSON of a HelmRelease, which is to be created in a namespace, into a Def.
// That is nil for one of an API that the operator does not act on.
type Decoder func(object []byte, namespace string) (*model.Def, error)

// Handler answers the API server's reviews at POST /validate.
func Handler(judge Judge, decode Decoder) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /validate", func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReview)).Decode(&review) != nil || review.Request == nil {
			http.Error(w, "expected an AdmissionReview", http.StatusBadRequest)
			return
		}
		review.Request, review.Response = nil, respond(r.Context(), judge, decode, review.Request)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // If the API server has gone, it lets the object pass.
	})
	return mux
}

func respond(ctx context.Context, judge Judge, decode Decoder, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	refusal, err := decide(ctx, judge, decode, request)
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: refusal == ""}
	if refusal != "" {
		response.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: redact.Presentable(refusal)}
	}
	if err != nil {
		response.Warnings = []string{"helm-operator could not check this object: " + redact.Presentable(err.Error())}
	}
	return response
}

func decide(ctx context.Context, judge Judge, decode Decoder, request *admissionv1.AdmissionRequest) (refusal string, err error) {
	// Checking an update would block the very writes that resolve a conflict.
	if request.Operation != admissionv1.Create {
		return "", nil
	}
	switch request.Kind.Kind {
	case "HelmRelease":
		def, err := decode(request.Object.Raw, request.Namespace)
		if def == nil {
			return "", err
		}
		return judge.Admit(ctx, def)
	case "CustomResourceDefinition":
		var crd metav1.PartialObjectMetadata
		if err := json.Unmarshal(request.Object.Raw, &crd); err != nil {
			return "", err
		}
		return judge.AdmitCRD(ctx, &crd, ptr.Deref(request.DryRun, false))
	}
	return "", nil
}
