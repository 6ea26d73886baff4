package view

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/wait"
)

// readsAtOnce is how many requests one answer has under way.
const readsAtOnce = 8

// ObjectHealth is one word for the verdict of kstatus on a live object.
type ObjectHealth string

// The verdicts, the worst first.
const (
	ObjectFailed   ObjectHealth = "Failed"
	ObjectMissing  ObjectHealth = "Missing"
	ObjectNotReady ObjectHealth = "Not ready"
	// ObjectUnknown is for an object that could not be read.
	ObjectUnknown ObjectHealth = "Unknown"
	ObjectHealthy ObjectHealth = "Healthy"
)

var objectHealths = []ObjectHealth{ObjectFailed, ObjectMissing, ObjectNotReady, ObjectUnknown, ObjectHealthy}

// ObjectState is how one object of a release stands.
type ObjectState struct {
	Kind, Namespace, Name string
	Health                ObjectHealth
	// Reason says what keeps it from being healthy.
	Reason string
	// Drift is what the HelmRelease's status says of this object, such as "was deleted".
	Drift string
}

// objectsOf reads each object of a revision's manifest. Those that are not healthy come first, and then those that have drifted.
func objectsOf(ctx context.Context, clients *cluster.Clients, hr *HelmRelease, revision *storage.Release) ([]ObjectState, error) {
	secrets := redact.From(ctx)
	stated, locateErr := manifest.NewLocator(clients.Discovery, revision.Namespace).Locate(ctx, revision.Manifest, manifest.AlreadyApplied)
	checks, compileErr := wait.CompileHealthChecks(hr.HealthChecks)
	if err := cmp.Or(locateErr, compileErr); err != nil {
		return nil, errors.New(secrets.Message(err.Error()))
	}
	stated = manifest.Filter(stated, func(o *manifest.Object) bool { return o.GetName() != "" })

	states := make([]ObjectState, len(stated))
	var reading errgroup.Group
	reading.SetLimit(readsAtOnce)
	for i, o := range stated {
		reading.Go(func() error {
			health, reason := healthOf(ctx, clients, o, checks)
			states[i] = ObjectState{
				Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: secrets.Scrub(o.GetName()),
				Health: health, Reason: secrets.Message(reason), Drift: driftOf(hr, o.ID()),
			}
			return nil
		})
	}
	_ = reading.Wait() // Each failure is in its ObjectState.
	slices.SortStableFunc(states, func(a, b ObjectState) int {
		return cmp.Or(slices.Index(objectHealths, a.Health)-slices.Index(objectHealths, b.Health), min(len(b.Drift), 1)-min(len(a.Drift), 1))
	})
	return states, nil
}

func healthOf(ctx context.Context, clients *cluster.Clients, o *manifest.Object, checks wait.HealthChecks) (_ ObjectHealth, reason string) {
	live, err := clients.Dynamic.Resource(o.Resource.Resource).Namespace(o.GetNamespace()).Get(ctx, o.GetName(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && o.Is(manifest.Job):
		return ObjectHealthy, "it has been cleared away"
	case apierrors.IsNotFound(err):
		return ObjectMissing, "it does not exist"
	case apierrors.IsForbidden(err):
		return ObjectUnknown, "you may not read it"
	case err != nil:
		return ObjectUnknown, err.Error()
	}
	verdict := wait.Judge(ctx, o.With(live), checks)
	switch {
	case verdict.Ready:
		return ObjectHealthy, ""
	case verdict.Failed:
		return ObjectFailed, verdict.Reason
	}
	return ObjectNotReady, verdict.Reason
}

// driftOf picks an object's part out of the message of the condition Drifted, where each part begins with its object.
func driftOf(hr *HelmRelease, id manifest.ID) string {
	drifted := conditionOf(hr.Def, conditionDrifted)
	for part := range strings.SplitSeq(drifted.Message, "; ") {
		if drift, isAbout := strings.CutPrefix(part, id.String()+" "); isAbout && drifted.Status == metav1.ConditionTrue {
			return drift
		}
	}
	return ""
}
