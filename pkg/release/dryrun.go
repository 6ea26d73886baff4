package release

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/drift"
)

// tryCreate asks the API server whether it would take a new object.
func (p *planner) tryCreate(o *object) error {
	o = objectOf(infoOf(o))
	o.SetResourceVersion("")
	_, err := p.api(o).Create(p.writing(o), o.Unstructured, metav1.CreateOptions{DryRun: dryRun})
	if apierrors.IsNotFound(err) && p.beforeMove && p.added.Has(objectID{kind: namespaceKind, name: o.GetNamespace()}) {
		// The chart has yet to make that namespace, so its own has to stand in.
		standIn := objectOf(infoOf(o))
		standIn.SetNamespace(p.release.Namespace)
		_, err = p.api(standIn).Create(p.ctx, standIn.Unstructured, metav1.CreateOptions{DryRun: dryRun})
	}
	if err == nil || apierrors.IsAlreadyExists(err) {
		err = p.tryPod(o)
	}
	return p.noteRefusal(o.id(), err)
}

// tryPod returns Pod Security's refusal of a workload's pods, before a move. The API
// server would accept the workload itself, and it would then never run.
func (p *planner) tryPod(workload *object) error {
	template, isMap := drift.Path{"spec", "template"}.In(workload.Object).(map[string]any)
	if group := workload.id().kind.Group; !p.beforeMove || !isMap || (group != "apps" && group != "batch") {
		return nil
	}
	pod := &object{&unstructured.Unstructured{Object: template}, cluster.NewResource(podKind.WithVersion("v1"), "pods", true)}
	pod.SetGroupVersionKind(pod.resource.GroupVersionKind)
	pod.SetNamespace(workload.GetNamespace())
	pod.SetName(workload.GetName())
	// What these name may not exist yet, and admission would stop there.
	for _, field := range []string{"serviceAccountName", "serviceAccount", "priorityClassName", "runtimeClassName"} {
		unstructured.RemoveNestedField(pod.Object, "spec", field)
	}
	// A StatefulSet's controller adds a volume for each claim template.
	claims, _, _ := unstructured.NestedSlice(workload.Object, "spec", "volumeClaimTemplates")
	volumes, _, _ := unstructured.NestedSlice(pod.Object, "spec", "volumes")
	for _, claim := range claims {
		volumes = append(volumes, map[string]any{"name": drift.Path{"metadata", "name"}.In(claim), "emptyDir": map[string]any{}})
	}
	_ = unstructured.SetNestedSlice(pod.Object, volumes, "spec", "volumes") // The API server has accepted the spec.
	_, err := p.api(pod).Create(p.ctx, pod.Unstructured, metav1.CreateOptions{DryRun: dryRun})
	if err != nil && strings.Contains(err.Error(), "violates PodSecurity") {
		return err
	}
	return nil
}

// noteRefusal enters the error of a dry run into the plan, unless it says nothing of
// the action itself. It fails if the API server gave no verdict.
func (p *planner) noteRefusal(id objectID, err error) error {
	if cluster.IsOutage(err) {
		return requestError(err, "trying out %s", id)
	}
	if err != nil && !p.passesLater(id, err) {
		p.plan.Refusals = append(p.plan.Refusals, redact.From(p.ctx).Message(fmt.Sprintf("%s: %v", id, err)))
	}
	return nil
}

// allocatedValue finds the node port or cluster IP that a Service could not get.
var allocatedValue = regexp.MustCompile(`Invalid value: \S*?([0-9a-f.:]+)"?[\]}]?: .*already allocated`)

// passesLater reports whether a dry run failed only because it comes too early, or
// because whoever plans has fewer rights than the release.
func (p *planner) passesLater(id objectID, err error) bool {
	text := err.Error()
	allocated := allocatedValue.FindStringSubmatch(text)
	switch {
	case apierrors.IsAlreadyExists(err), apierrors.IsConflict(err), p.redefined.Has(id.kind):
		return true
	case allocated != nil:
		return strings.Contains(p.freedServices, allocated[1])
	case strings.Contains(text, "exceeded quota"):
		// What the old release gives back may be enough.
		return p.leaving.Namespace == id.namespace
	case apierrors.IsNotFound(err) && !p.beforeMove, apierrors.IsForbidden(err) && !p.beforeMove && lacksRights(text):
		return true
	}
	// Admission looks some objects up, such as a pod's ServiceAccount.
	missesObject := strings.Contains(text, "not found") || strings.Contains(text, "was found")
	for made := range p.added {
		if missesObject && made != id && (strings.Contains(text, strconv.Quote(made.name)) || strings.Contains(text, "name "+made.name+" ")) && lookedUp.Has(made.kind.Kind) {
			return true
		}
	}
	return false
}

// lookedUp holds the kinds that admission needs to exist before what refers to them.
var lookedUp = sets.New("ServiceAccount", "PriorityClass", "RuntimeClass", "Role", "ClusterRole")

// lacksRights tells the refusals of RBAC from those of admission, which have the same code.
func lacksRights(refusal string) bool {
	return strings.Contains(refusal, " cannot ") || strings.Contains(refusal, "RBAC permissions not currently held")
}
