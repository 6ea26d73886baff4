package readiness

import (
	"context"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/wait"
)

// Legacy returns the wait.Check of Helm 3.
func Legacy(clients *cluster.Clients) wait.Check {
	return func(ctx context.Context, o *manifest.Object) (wait.Readiness, error) {
		reason := "its controller has not acted on it"
		// Helm's checker only logs why an object is not ready.
		noteReason := func(format string, args ...any) { reason = reasonIn(fmt.Sprintf(format, args...)) }
		checker := kube.NewReadyChecker(clients.Core, noteReason, kube.PausedAsReady(true))
		// The checker reads a CRD through this client.
		client, err := clients.Unstructured(o.Resource.Resource.GroupVersion())
		if err != nil {
			return wait.Readiness{}, err
		}
		info := &resource.Info{Client: client, Mapping: o.Resource.RESTMapping, Object: o.Unstructured, Namespace: o.GetNamespace(), Name: o.GetName()}
		ready, err := checker.IsReady(ctx, info)
		if apierrors.IsNotFound(err) {
			// Helm fails here. But a restore of etcd may have taken the object, and the operator may not
			// have noticed that yet. A failure would then have the attempt undone, through no fault of the chart.
			return wait.Readiness{Reason: "it does not exist"}, nil
		}
		return wait.Readiness{Ready: ready, Reason: reason}, err
	}
}

// reasonIn takes the object's name out of a line such as "Deployment is not ready:
// shop/web. 0 out of 1 expected pods are ready". If no detail follows the name, the words
// before it are the reason.
func reasonIn(line string) string {
	_, reason, hasDetail := strings.Cut(line, ". ")
	if !hasDetail {
		reason, _, _ = strings.Cut(line, ": ")
	}
	return strings.TrimSuffix(reason, ".")
}
