package release

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// This file is for RecreateImmutable.

// recreatableKinds are the kinds that have immutable fields and that hold nothing but what a
// chart says. All others stay: a custom resource may stand for a database, and a Secret may have
// keys that a controller has added.
var recreatableKinds = sets.New(
	manifest.Deployment, manifest.Job, manifest.Pod, manifest.Service,
	schema.GroupKind{Kind: "ConfigMap"},
	schema.GroupKind{Group: "apps", Kind: "DaemonSet"},
	schema.GroupKind{Group: "apps", Kind: "ReplicaSet"},
	schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "RoleBinding"},
	schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding"},
	schema.GroupKind{Group: "networking.k8s.io", Kind: "IngressClass"},
	schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"},
	schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"},
	schema.GroupKind{Group: "storage.k8s.io", Kind: "CSIDriver"},
	schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"},
)

// immutableField matches the ways in which the API server refuses a change of one.
var immutableField = regexp.MustCompile(`immutable|may not change|may not be changed|cannot change roleRef|updates to .* are forbidden`)

// mayRecreate reports whether the refusal of an update is to be answered by deleting the object
// and creating it. If it is not, the error is the refusal, with the reason where there is one to give.
func (op *operation) mayRecreate(ctx context.Context, wanted *manifest.Object, live *unstructured.Unstructured, refusal error) (bool, error) {
	if !op.options.RecreateImmutable || !apierrors.IsInvalid(refusal) || !immutableField.MatchString(refusal.Error()) {
		return false, refusal
	}
	var obstacle string
	switch id := wanted.ID(); {
	case !recreatableKinds.Has(id.Kind):
		obstacle = "an object of its kind may hold data"
	case !op.rules.Made(id, live), op.isFoundInPlace(id, live):
		obstacle = "this release did not make it"
	case manifest.HasKeepPolicy(live):
		obstacle = "it has helm.sh/resource-policy: keep"
	case holdsData(live, append(op.rules.Previous.FormsOf(id), wanted)):
		obstacle = "it holds data that is not the chart's"
	default:
		err := op.tryNewForm(ctx, wanted, live)
		if err == nil || isInterruption(ctx, err) {
			return err == nil, err
		}
		obstacle = "the new form would be refused too: " + err.Error()
	}
	// The text is added to the server's own verdict, since that is what a plan shows.
	explained, _ := errors.AsType[*apierrors.StatusError](refusal)
	explained.ErrStatus.Message += "; it is not recreated, because " + obstacle
	return false, cluster.RequestError(explained, "updating %s", wanted.ID())
}

// holdsData reports whether a live object is a Pod whose claim would go with it, or a ConfigMap with a key that none of its manifests has.
func holdsData(live *unstructured.Unstructured, stated []*manifest.Object) bool {
	volumes, _ := manifest.Field(live.Object, "spec", "volumes").([]any)
	if slices.ContainsFunc(volumes, func(volume any) bool { return manifest.Field(volume, "ephemeral") != nil }) {
		return true
	}
	for _, field := range []string{"data", "binaryData"} {
		entries, _ := live.Object[field].(map[string]any)
		for key := range entries {
			if !slices.ContainsFunc(stated, func(o *manifest.Object) bool { return manifest.Field(o.Object, field, key) != nil }) {
				return true
			}
		}
	}
	return false
}

// tryNewForm fails unless the object could be created once the live one is gone. The API server
// validates and admits a new object before it finds its name taken.
func (op *operation) tryNewForm(ctx context.Context, wanted *manifest.Object, live *unstructured.Unstructured) error {
	_, err := op.objects.DryRun().Post(ctx, wanted)
	if err == nil || apierrors.IsAlreadyExists(err) {
		return nil
	}
	if taken := allocatedValue.FindStringSubmatch(err.Error()); taken != nil && bytes.Contains(manifest.EncodeJSON(live.Object["spec"]), []byte(taken[1])) {
		// The port or the address is the live Service's own.
		return nil
	}
	return err
}

// recreatingWriter is the writer of a manifest's objects.
type recreatingWriter struct {
	*writer
	deleter *deleter
}

func (w recreatingWriter) update(ctx context.Context, o *manifest.Object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	updated, refusal := w.writer.update(ctx, o, live)
	if refusal == nil {
		return updated, nil
	}
	if may, err := w.op.mayRecreate(ctx, w.withHelmsMarks(o), live, refusal); !may {
		return nil, err
	}
	err := w.deleter.deleteIf(ctx, o, func(current *unstructured.Unstructured) (bool, error) {
		return current.GetUID() == live.GetUID() && w.op.rules.Made(o.ID(), current) && !manifest.HasKeepPolicy(current), nil
	})
	if _, deleted := w.deleter.deleted[o.ID()]; !deleted {
		return nil, cmp.Or(err, refusal)
	}
	w.op.warn(ctx, EventObjectRecreated, "%s is deleted and created anew, since an immutable field changes", o.ID())
	if err := w.awaitGone(ctx, o, live.GetUID()); err != nil {
		return nil, err
	}
	return w.create(ctx, o)
}
