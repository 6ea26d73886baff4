package release

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/wait"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// writer writes a release's objects, with the marks that say whose they are. It binds each
// CRD before it writes it, and holds a custom resource back until its new CRD is served.
type writer struct {
	op      *operation
	binder  *crds.Binder
	newCRDs *wait.NewCRDs
	// created holds the UIDs of the objects that it has created. One is empty if the request got no answer, and so may have taken effect.
	created map[manifest.ID]types.UID
	// wroteWebhook is set once an admission webhook's configuration has been written.
	wroteWebhook bool
}

// newWriter returns a writer, which has to be closed.
func (op *operation) newWriter() *writer {
	return &writer{
		op: op, created: map[manifest.ID]types.UID{},
		binder: &crds.Binder{
			Table: op.manager.options.Bindings, Clients: op.clients, Objects: op.objects, Rules: op.rules,
			IsUpgrade: op.action == model.Upgrade, IsGone: op.isGone, TakesOver: op.takesOverCRD, OriginLabels: op.def.Rendering.OriginLabels,
			Bound: func(name string) { op.bound = append(op.bound, name) },
		},
		newCRDs: &wait.NewCRDs{Discovery: op.clients.Discovery, NotServed: func(ctx context.Context, name schema.GroupResource) {
			op.warn(ctx, EventCRDNotServed, "the CRD %s is not served: see its conditions", name)
		}},
	}
}

func (w *writer) close() { w.binder.Close() }

// withHelmsMarks returns a copy of a manifest's object with the marks that Helm would give it.
func (w *writer) withHelmsMarks(o *manifest.Object) *manifest.Object {
	o = o.Copy()
	manifest.Mark(o, w.op.release)
	return o
}

// annotate adds the operator's own marks: the HelmRelease on an object that has Helm's
// marks and no origin labels, and the release on a CRD.
func (w *writer) annotate(o *manifest.Object) {
	if manifest.MarkedRelease(o) == w.op.release && !w.op.def.Rendering.NamesOrigin() {
		manifest.Annotate(o, map[string]string{manifest.AntecedentAnnotation: objects.Antecedent(w.op.def.Ref.Key())})
	}
	if o.Is(manifest.CRD) {
		w.binder.Annotate(o)
	}
}

func (w *writer) get(ctx context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	return w.op.objects.Get(ctx, o)
}

func (w *writer) create(ctx context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	return w.createAsIs(ctx, w.withHelmsMarks(o))
}

func (w *writer) update(ctx context.Context, o *manifest.Object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return w.updateAsIs(ctx, w.op.objects, w.withHelmsMarks(o), live)
}

func (w *writer) awaitGone(ctx context.Context, o *manifest.Object, uid types.UID) error {
	return w.op.waiter().Gone(ctx, o, uid, w.op.timeout)
}

func (w *writer) conflict(conflict *objects.ConflictError) error { return conflict }

// createAsIs is create without Helm's marks, which a hook does not get. It changes o.
func (w *writer) createAsIs(ctx context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	if err := w.prepare(ctx, o); err != nil {
		return nil, err
	}
	sentAt := w.op.now()
	created, err := w.op.objects.Create(ctx, o)
	if err != nil {
		if isInterruption(ctx, err) {
			w.created[o.ID()] = ""
		}
		return nil, err
	}
	if w.op.mayUseNames() {
		w.op.manager.names.Created(o.Resource.Resource, created, sentAt)
	}
	w.op.created.Insert(created.GetUID())
	w.created[o.ID()] = created.GetUID()
	w.wrote(created)
	return created, nil
}

// updateAsIs is update without Helm's marks. It changes o.
func (w *writer) updateAsIs(ctx context.Context, client *apply.Client, o *manifest.Object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := w.prepare(ctx, o); err != nil {
		return nil, err
	}
	updated, err := client.Update(ctx, w.change(o, live))
	if err != nil {
		return nil, err
	}
	w.wrote(updated)
	return updated, nil
}

func (w *writer) change(o *manifest.Object, live *unstructured.Unstructured) apply.Change {
	return apply.Change{Wanted: o, Live: live, Earlier: w.op.rules.EarlierForms(o, live)}
}

// prepare comes before each write. It binds a CRD that no earlier step has, such as one of a
// rollback. Any other object may be of a kind whose CRD was only just written.
func (w *writer) prepare(ctx context.Context, o *manifest.Object) (err error) {
	if o.Is(manifest.CRD) {
		err = w.binder.Bind(ctx, crds.Templated(o))
	} else {
		err = w.newCRDs.AwaitKindOf(ctx, o)
	}
	w.annotate(o)
	return err
}

// wrote comes after each write.
func (w *writer) wrote(live *unstructured.Unstructured) {
	switch kind := manifest.IDOf(live).Kind; {
	case kind == manifest.CRD:
		w.newCRDs.Add(live)
		w.binder.Written(live)
	case manifest.WebhookKinds.Has(kind):
		w.wroteWebhook = true
	}
}

// createNamespace makes the release's namespace if it is missing. If the chart has
// it among its objects, it is made as the chart says, and as the release's own.
func (w *writer) createNamespace(ctx context.Context, wanted []*manifest.Object) error {
	name := w.op.release.Namespace
	namespace := manifest.Named(cluster.NewResource(manifest.Namespace.WithVersion("v1"), "namespaces", false), "", name)
	namespace.SetLabels(map[string]string{"name": name})
	// An account may be able to use a namespace that it could not create.
	if live, _ := w.get(ctx, namespace); live != nil {
		return nil
	}
	if i := slices.IndexFunc(wanted, func(o *manifest.Object) bool { return o.ID() == namespace.ID() }); i >= 0 {
		namespace = w.withHelmsMarks(wanted[i])
		w.annotate(namespace)
	}
	if _, err := w.op.objects.Post(ctx, namespace); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}
