package wait

import (
	"context"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// KStatus is the Check of Helm 4. It also knows custom resources, by their conditions and
// their observedGeneration.
func (w Waiter) KStatus(ctx context.Context, o *manifest.Object) (Readiness, error) {
	live, err := w.Objects.API(o).Get(ctx, o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return Readiness{Ready: IsMeantToVanish(o), Reason: "it does not exist"}, nil
	} else if err != nil {
		return Readiness{}, err
	}
	return readinessOf(live), nil
}

func readinessOf(live *unstructured.Unstructured) Readiness {
	if manifest.IDOf(live).Kind == manifest.Deployment && manifest.Field(live.Object, "spec", "paused") == true {
		// It makes no progress until someone resumes it.
		return Readiness{Ready: true}
	}
	result, err := kstatus.Compute(live)
	if err != nil {
		return Readiness{Reason: "its status cannot be read: " + err.Error()}
	}
	return Readiness{Ready: result.Status == kstatus.CurrentStatus, Failed: result.Status == kstatus.FailedStatus, Reason: result.Message}
}

// IsMeantToVanish reports whether an object is a Job that the cluster deletes once it has run.
func IsMeantToVanish(o *manifest.Object) bool {
	return o.Is(manifest.Job) && manifest.Field(o.Object, "spec", "ttlSecondsAfterFinished") != nil
}
