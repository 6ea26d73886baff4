package release

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// A dry run meets the cluster as it is now, and the action would meet it with its own earlier
// steps done. This file asks the API server, and tells the refusals that would really happen
// from those that come only of asking too early.

// pendingChanges is what the action would have done to the cluster before it comes to an object.
type pendingChanges struct {
	// created holds the objects that the action makes, hooks too.
	created sets.Set[manifest.ID]
	deleted sets.Set[types.UID]
	// redefined holds the kinds whose CRD the action writes.
	redefined sets.Set[schema.GroupKind]
	// deletedServices holds the specs of the deleted Services as JSON, for the ports and addresses that they free.
	deletedServices string
}

func newPendingChanges() pendingChanges {
	return pendingChanges{created: sets.New[manifest.ID](), deleted: sets.New[types.UID](), redefined: sets.New[schema.GroupKind]()}
}

func (p *pendingChanges) noteCreations(wanted []*manifest.Object, running []*hooks.Hook) {
	for _, o := range wanted {
		p.created.Insert(o.ID())
	}
	for _, hook := range running {
		p.created.Insert(manifest.ID{Kind: schema.GroupKind{Kind: hook.Kind}, Name: hook.Name})
	}
}

func (p *pendingChanges) noteDeletion(live *manifest.Object) {
	p.deleted.Insert(live.GetUID())
	if live.Is(manifest.Service) {
		p.deletedServices += string(manifest.EncodeJSON(live.Object["spec"]))
	}
}

func (p *pendingChanges) noteDefinition(crd *unstructured.Unstructured) {
	for _, kind := range manifest.KindsDefinedBy(crd) {
		p.redefined.Insert(kind.GroupVersionKind.GroupKind())
	}
}

// tryCreate asks the API server whether it would take a new object.
func (x *dryRun) tryCreate(ctx context.Context, o *manifest.Object) error {
	if x.pending.redefined.Has(o.ID().Kind) {
		x.cannotJudge(o.ID().String(), redefinedReason)
		return nil
	}
	_, err := x.client.Create(ctx, o)
	if apierrors.IsNotFound(err) && x.beforeMove && x.pending.created.Has(manifest.ID{Kind: manifest.Namespace, Name: o.GetNamespace()}) {
		// The chart has yet to make that namespace, so the release's own has to stand in.
		standIn := o.Copy()
		standIn.SetNamespace(x.attempt.op.release.Namespace)
		_, err = x.client.Create(ctx, standIn)
	}
	if err == nil || apierrors.IsAlreadyExists(err) {
		err = x.tryPod(ctx, o, true)
	}
	return x.noteRefusal(ctx, o.ID(), err)
}

// tryPod returns admission's refusal of a workload's pods. The API server would accept the workload
// itself, and it would then never run. isNew is false where the pods replace others, whose quota they get.
func (x *dryRun) tryPod(ctx context.Context, workload *manifest.Object, isNew bool) error {
	spec := workload.DeepCopy().Object["spec"]
	if job := manifest.Field(spec, "jobTemplate", "spec"); job != nil {
		spec = job
	}
	template, isMap := manifest.Field(spec, "template").(map[string]any)
	if group := workload.ID().Kind.Group; !isMap || (group != manifest.Deployment.Group && group != manifest.Job.Group) {
		return nil
	}
	pod := &manifest.Object{Unstructured: &unstructured.Unstructured{Object: template}, Resource: cluster.NewResource(manifest.Pod.WithVersion("v1"), "pods", true)}
	pod.SetGroupVersionKind(pod.Resource.GroupVersionKind)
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
		volumes = append(volumes, map[string]any{"name": manifest.Field(claim, "metadata", "name"), "emptyDir": map[string]any{}})
	}
	_ = unstructured.SetNestedSlice(pod.Object, volumes, "spec", "volumes") // The API server has accepted the spec.
	_, err := x.client.API(pod).Create(ctx, pod.Unstructured, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil {
		return nil
	}
	switch text := err.Error(); {
	case strings.Contains(text, "violates PodSecurity"):
		return err
	case x.beforeMove, strings.Contains(text, "not found"), !isNew && strings.Contains(text, "exceeded quota"):
		// The pod is not quite the real one, so a move is held up for nothing else.
		return nil
	case apierrors.IsForbidden(err), strings.Contains(text, "denied"):
		return err
	}
	return nil
}

// noteRefusal enters the error of a dry run into the plan, unless it says nothing of
// the action itself. It fails if the API server gave no verdict.
func (x *dryRun) noteRefusal(ctx context.Context, id manifest.ID, err error) error {
	if verdict, ok := errors.AsType[*apierrors.StatusError](err); ok {
		// The plan names the object itself, so the server's own words are enough.
		err = verdict
	}
	if cluster.IsOutage(err) {
		return cluster.RequestError(err, "trying out %s", id)
	}
	if err == nil || apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		return nil
	}
	if why := x.whyNoVerdict(id, err); why != "" {
		x.cannotJudge(id.String(), why)
	} else {
		x.plan.Refusals = append(x.plan.Refusals, redact.From(ctx).Message(fmt.Sprintf("%s: %v", id, err)))
	}
	return nil
}

const redefinedReason = "the same change writes its CRD"

func (x *dryRun) cannotJudge(object, why string) { x.unjudged[why] = append(x.unjudged[why], object) }

// noteUnjudged ends the plan with the objects that may yet be refused.
func (x *dryRun) noteUnjudged(ctx context.Context) {
	const mostNamed = 3
	for _, why := range slices.Sorted(maps.Keys(x.unjudged)) {
		objects := x.unjudged[why]
		named := strings.Join(objects[:min(len(objects), mostNamed)], ", ")
		if len(objects) > mostNamed {
			named += fmt.Sprintf(" and %d more", len(objects)-mostNamed)
		}
		x.plan.AddUnknown(redact.From(ctx).Message(fmt.Sprintf("the API server cannot judge %s: %s", named, why)))
	}
}

// allocatedValue finds the node port or cluster IP that a Service could not get.
var allocatedValue = regexp.MustCompile(`Invalid value: \S*?([0-9a-f.:]+)"?[\]}]?: .*already allocated`)

// whyNoVerdict is empty for a real refusal. Otherwise it says that the dry run has failed only
// because it comes too early, or because whoever plans has fewer rights than the release.
func (x *dryRun) whyNoVerdict(id manifest.ID, err error) string {
	text := err.Error()
	allocated := allocatedValue.FindStringSubmatch(text)
	switch {
	case x.pending.redefined.Has(id.Kind):
		return redefinedReason
	case allocated != nil && strings.Contains(x.pending.deletedServices, allocated[1]):
		return "it takes the port or address of a Service that is deleted first"
	case strings.Contains(text, "exceeded quota") && x.leaving.Namespace == id.Namespace:
		return "the quota is still used by the release that is uninstalled first"
	case x.beforeMove:
	case apierrors.IsNotFound(err) && strings.Contains(text, "namespaces "):
		return "namespace " + id.Namespace + " does not exist yet"
	case apierrors.IsNotFound(err):
		return "its kind, or something that it needs, does not exist yet"
	case apierrors.IsForbidden(err) && lacksRights(text):
		return "a dry run needs the right to write, which you lack"
	case strings.Contains(text, "quota") && x.changes("ResourceQuota"), strings.Contains(text, " usage per ") && x.changes("LimitRange"),
		strings.Contains(text, "PodSecurity") && x.changes("Namespace"):
		return "the same change edits the rule that refuses it now"
	}
	// Admission looks some objects up, such as a pod's ServiceAccount.
	missesObject := strings.Contains(text, "not found") || strings.Contains(text, "was found")
	for made := range x.pending.created {
		if missesObject && made != id && (strings.Contains(text, strconv.Quote(made.Name)) || strings.Contains(text, "name "+made.Name+" ")) && lookedUp.Has(made.Kind.Kind) {
			return "it needs an object that the same change makes"
		}
	}
	return ""
}

// changes reports whether the plan so far edits or deletes an object of a kind.
func (x *dryRun) changes(kind string) bool {
	return slices.ContainsFunc(x.plan.Objects, func(change ObjectChange) bool { return change.Kind == kind && change.Verb != Add })
}

// lookedUp holds the kinds that admission needs to exist before what refers to them.
var lookedUp = sets.New("ServiceAccount", "PriorityClass", "RuntimeClass", "Role", "ClusterRole")

// lacksRights tells the refusals of RBAC from those of admission, which have the same code.
func lacksRights(refusal string) bool {
	return strings.Contains(refusal, " cannot ") || strings.Contains(refusal, "RBAC permissions not currently held")
}
