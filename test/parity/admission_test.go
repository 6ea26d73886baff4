package parity

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const refusalMessage = "refused for the test"

var twinName = regexp.MustCompile(`via(helm|operator)\d+`)

// write is a request that reached admission. The API server may still have
// turned it down afterwards, as it does a create whose name is taken.
type write struct {
	operation     admissionv1.Operation
	id            objectID
	hook, refused bool
	// appliesHook is set where Helm 4 runs a hook by applying it over an object that exists.
	appliesHook bool
}

// admission is a validating webhook. It refuses the writes that a step wants
// refused, and notes every write of a chart's object. The API server waits for
// it, so the notes are in order, and complete as soon as the writer is done.
type admission struct {
	*httptest.Server

	mu sync.Mutex
	// Both maps go by the twin's name.
	writes      map[string][]write
	undeletable map[string][]objectID
}

func startAdmission() *admission {
	a := &admission{writes: map[string][]write{}, undeletable: map[string][]objectID{}}
	a.Server = httptest.NewUnstartedServer(a)
	a.Config.ErrorLog = log.New(io.Discard, "", 0)
	a.StartTLS()
	return a
}

func (l *lab) registerAdmission(ctx context.Context) error {
	_, err := l.cluster.Core.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(ctx, &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "parity"},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "parity.example.com",
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &l.admission.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: l.admission.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.OperationAll},
				Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*"}},
			}},
			ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{watchedLabel: "true"}},
			SideEffects:    new(registrationv1.SideEffectClassNoneOnDryRun), TimeoutSeconds: new(int32(30)), AdmissionReviewVersions: []string{"v1"},
		}},
	}, metav1.CreateOptions{})
	return err
}

func (a *admission) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: a.allows(review.Request)}
	if !response.Allowed {
		response.Result = &metav1.Status{Code: http.StatusForbidden, Message: refusalMessage}
	}
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}) // The API server reports a lost answer.
}

func (a *admission) allows(request *admissionv1.AdmissionRequest) bool {
	var written metav1.PartialObjectMetadata
	_ = json.Unmarshal(request.Object.Raw, &written) // A deletion has no object.
	twin := twinName.FindString(request.Namespace + " " + request.Name)
	w := write{
		operation: request.Operation, hook: written.Annotations[hookAnnotation] != "",
		id: objectID{request.Kind.Kind, twinName.ReplaceAllString(request.Namespace, placeholder), twinName.ReplaceAllString(request.Name, placeholder)},
	}
	var options metav1.UpdateOptions
	_ = json.Unmarshal(request.Options.Raw, &options) // Only an update's are of use.
	w.appliesHook = w.operation == admissionv1.Update && options.FieldManager == helmManager && slices.ContainsFunc(written.ManagedFields, ownsHookAnnotation)
	a.mu.Lock()
	defer a.mu.Unlock()
	w.refused = written.Annotations[refusedAnnotation] != "" || (w.operation == admissionv1.Delete && slices.Contains(a.undeletable[twin], w.id))
	if !*request.DryRun {
		a.writes[twin] = append(a.writes[twin], w)
	}
	return !w.refused
}

func ownsHookAnnotation(entry metav1.ManagedFieldsEntry) bool {
	return entry.Operation == metav1.ManagedFieldsOperationApply && strings.Contains(entry.FieldsV1.GetRawString(), `"f:`+hookAnnotation+`"`)
}

// refuseDeletions replaces the objects of a twin that cannot be deleted.
func (a *admission) refuseDeletions(twin string, ids []objectID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.undeletable[twin] = ids
}

// takeWrites returns a twin's writes since the last call.
func (a *admission) takeWrites(twin string) []write {
	a.mu.Lock()
	defer a.mu.Unlock()
	writes := a.writes[twin]
	delete(a.writes, twin)
	return writes
}

func (w write) String() string {
	if w.refused {
		return fmt.Sprintf("(%s %s, refused)", w.operation, w.id)
	}
	return fmt.Sprintf("(%s %s)", w.operation, w.id)
}
