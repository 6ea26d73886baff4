package release

import (
	"cmp"
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/wait"
)

// hookCluster is the cluster as a hooks.Runner sees it. Helm creates and deletes a hook's
// objects by name, whoever owns them. Here an object that has a hook's name is deleted only if
// it is the release's own, or a hook that has outlived its release and holds no data.
type hookCluster struct {
	op      *operation
	writer  *writer
	deleter *deleter
	// resumed is set if the action repeats an interrupted one, whose hooks may have left objects.
	resumed bool
}

// run runs the hooks of an event. record stores that a hook is running.
func (h hookCluster) run(ctx context.Context, all []*hooks.Hook, event hooks.Event, record func(context.Context) error) error {
	// A hook that a newer change has overtaken is no longer wanted. After a stop or an outage it still is.
	runsOn := func(err error) bool { return isInterruption(ctx, err) && !errors.Is(err, worker.ErrSuperseded) }
	return hooks.Runner{Cluster: h, Clock: h.op.manager.options.Clock, Starting: record, RunsOn: runsOn}.Run(ctx, all, event)
}

func (h hookCluster) Read(ctx context.Context, hook *hooks.Hook) ([]*manifest.Object, error) {
	return h.op.read(ctx, hook.Manifest, manifest.ToApply)
}

func (h hookCluster) Create(ctx context.Context, wanted []*manifest.Object) (created []*manifest.Object, err error) {
	for _, o := range wanted {
		o = o.Copy()
		if !o.Is(manifest.CRD) {
			manifest.Annotate(o, map[string]string{manifest.HookOwnerAnnotation: h.op.release.String()})
		}
		stored, err := h.writer.createAsIs(ctx, o)
		if apierrors.IsAlreadyExists(err) {
			stored, err = h.createOver(ctx, o, err)
		}
		if err != nil {
			return nil, err
		}
		created = append(created, o.With(stored))
	}
	return created, h.writer.newCRDs.AwaitAll(ctx)
}

// createOver is for a hook's object whose name is taken. taken is the error that said so.
func (h hookCluster) createOver(ctx context.Context, o *manifest.Object, taken error) (*unstructured.Unstructured, error) {
	op := h.op
	live, err := op.objects.Get(ctx, o)
	if err != nil || live == nil {
		return nil, cmp.Or(err, taken)
	}
	if o.Is(manifest.CRD) {
		// Helm never deletes these, and Helm 3 can therefore run one only once.
		conflict, err := op.conflictOver(ctx, o.ID(), live)
		if err != nil {
			return nil, err
		}
		if conflict != nil {
			return nil, conflict
		}
		return h.writer.updateAsIs(ctx, op.objects.Unforced(), o, live)
	}
	if h.deleter.hasKept(o.ID()) || (o.Is(manifest.Namespace) && o.GetName() == op.release.Namespace) {
		// It could not make way without taking data with it, so it serves as it is.
		return live, nil
	}
	if err := op.hookConflict(ctx, o.ID(), live); err != nil {
		return nil, err
	}
	// What an interrupted attempt has left must not block every later one.
	deletedOnSuccess := strings.Contains(o.GetAnnotations()[manifest.HookDeletePolicyAnnotation], string(hooks.OnSuccess))
	isLeftover := manifest.IsHook(live) && (deletedOnSuccess || (h.resumed && wait.RunsToCompletion(o)))
	switch {
	case isLeftover:
		return h.recreate(ctx, o, live)
	case op.objects.IsServerSide() && op.rules.MadeInAnyWay(o.ID(), live):
		// Helm 4 applies a hook over what is there.
		return h.writer.updateAsIs(ctx, op.objects, o, live)
	}
	return nil, taken
}

func (h hookCluster) recreate(ctx context.Context, o *manifest.Object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := h.deleteAndWait(ctx, []*manifest.Object{o}); err != nil || h.deleter.hasKept(o.ID()) {
		return live, err
	}
	return h.writer.createAsIs(ctx, o)
}

func (h hookCluster) Await(ctx context.Context, created []*manifest.Object) error {
	health, err := h.op.healthChecks()
	if err != nil {
		return err
	}
	for _, o := range created {
		switch waiter := h.op.waiter(); {
		case health.Cover(o):
			err = waiter.Ready(ctx, []*manifest.Object{o}, waiter.KStatus(true, health), h.op.timeout)
		case wait.RunsToCompletion(o):
			err = h.op.awaitHook(ctx, o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h hookCluster) Delete(ctx context.Context, hook *hooks.Hook) error {
	stated, err := h.op.read(ctx, hook.Manifest, manifest.AlreadyApplied)
	if err != nil {
		return err
	}
	return h.deleteAndWait(ctx, stated)
}

func (h hookCluster) deleteAndWait(ctx context.Context, stated []*manifest.Object) (err error) {
	for _, o := range stated {
		err = cmp.Or(err, h.deleter.deleteHook(ctx, o))
	}
	for _, o := range stated {
		if uid, deleted := h.deleter.deleted[o.ID()]; deleted && err == nil {
			err = h.writer.awaitGone(ctx, o, uid)
		}
	}
	return err
}
