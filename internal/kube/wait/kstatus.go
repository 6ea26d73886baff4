package wait

import (
	"context"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// KStatus returns the Check of Helm 4. It also knows custom resources, by their conditions and
// their observedGeneration. A Job has only to start, unless withJobs is set.
func (w Waiter) KStatus(withJobs bool, health HealthChecks) Check {
	return func(ctx context.Context, o *manifest.Object) (Readiness, error) {
		live, err := w.Objects.API(o).Get(ctx, o.GetName(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return Readiness{Ready: IsMeantToVanish(o), Reason: "it does not exist"}, nil
		} else if err != nil {
			return Readiness{}, err
		}
		return judge(ctx, o.With(live), withJobs, health), nil
	}
}

// Judge is the verdict of KStatus on an object at hand. A Job has only not to have failed.
func Judge(ctx context.Context, live *manifest.Object, health HealthChecks) Readiness {
	return judge(ctx, live, false, health)
}

func judge(ctx context.Context, live *manifest.Object, withJobs bool, health HealthChecks) Readiness {
	switch {
	case health.Cover(live) && !isPaused(live.Unstructured):
		return health.find(live.ID().Kind).judge(ctx, live.Unstructured)
	case withJobs && live.Is(manifest.Job):
		return jobReadiness(live)
	}
	return readinessOf(live.Unstructured)
}

// WithJobs returns a Check that waits for Jobs to be complete, and leaves all else to others.
func (w Waiter) WithJobs(others Check) Check {
	jobs := w.KStatus(true, nil)
	return func(ctx context.Context, o *manifest.Object) (Readiness, error) {
		if o.Is(manifest.Job) {
			return jobs(ctx, o)
		}
		return others(ctx, o)
	}
}

// jobReadiness calls a suspended Job ready, since it does not run until someone resumes it.
func jobReadiness(live *manifest.Object) Readiness {
	var run completion
	run.see(live)
	switch {
	case manifest.Field(live.Object, "spec", "suspend") == true:
		return Readiness{Ready: true}
	case run.failure != "":
		return Readiness{Failed: true, Reason: "it " + run.failure}
	}
	return Readiness{Ready: run.finished, Reason: "it is not complete"}
}

// isPaused reports whether an object is a Deployment that makes no progress until someone resumes it.
func isPaused(live *unstructured.Unstructured) bool {
	return manifest.IDOf(live).Kind == manifest.Deployment && manifest.Field(live.Object, "spec", "paused") == true
}

func readinessOf(live *unstructured.Unstructured) Readiness {
	if isPaused(live) {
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
