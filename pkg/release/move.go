package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/model"
)

// CheckMove reports why a HelmRelease may not leave its installed release for the desired
// one yet: the change is held, or the new release would not render, find its objects
// free, or pass the API server's dry run. It changes nothing, but that it creates the
// namespace if spec.createNamespace says so, since no dry run works without it.
func (c *Manager) CheckMove(ctx context.Context, desired Request) (model.GateVerdict, error) {
	r, err := c.newRun(ctx, desired, nil)
	if err != nil {
		return model.GateVerdict{}, err
	}
	err = r.checkMove(ctx)
	return r.verdict, err
}

func (r *run) checkMove(ctx context.Context) error {
	if err := r.checkTiller(); err != nil {
		return err
	}
	if err := r.askGate(ctx); err != nil || r.verdict.Holds() {
		return err
	}
	p := r.newPlanner(ctx)
	p.beforeMove = true
	if err := r.fillPlan(p); err != nil {
		return err
	}
	switch {
	case p.plan.conflict != nil:
		return &ActionError{Install, r.explainMove(p.plan.conflict)}
	case len(p.plan.Refusals) > 0:
		return &ActionError{Install, r.explainMove(fmt.Errorf("the API server would refuse %s", strings.Join(p.plan.Refusals, "; ")))}
	}
	return nil
}

// explainMove adds how to finish or undo a move that cannot go ahead.
func (r *run) explainMove(obstacle error) error {
	old := r.hr.Installed.Key()
	finish := "remove the cause"
	if conflict, ok := errors.AsType[*ConflictError](obstacle); ok && conflict.owner == old {
		finish = "have the chart name that object after its release"
		if r.hr.DeletionPolicy != model.DeletionUninstall {
			finish += ", or set spec.deletionPolicy: Uninstall, which first deletes the old release with its data"
		}
	}
	return fmt.Errorf("release %s keeps running and was not moved to %s: %w. To undo the move, restore spec.targetNamespace and spec.releaseName. To finish it, %s",
		old, r.release, obstacle, finish)
}

// foreseeLeaving returns the release that a move would uninstall first, and the live
// objects that would go with it. The name is zero if none would be uninstalled.
func (r *run) foreseeLeaving(ctx context.Context) (old types.NamespacedName, doomed []*object, err error) {
	old, installed := r.hr.Installed.Key(), !r.hr.Installed.IsZero()
	if !installed || old == r.release || r.hr.DeletionPolicy != model.DeletionUninstall {
		return types.NamespacedName{}, nil, nil
	}
	t := r.client.newTarget(r.hr, old, nil)
	if t.history, err = r.client.readHistory(ctx, old); err != nil || !t.history.installed() {
		return types.NamespacedName{}, nil, err
	}
	owner, err := t.owner(ctx)
	if err != nil || owner != r.want.owner || isTakingOver(t.history, owner) {
		return types.NamespacedName{}, nil, err
	}
	s := t.newSession(ctx, Uninstall)
	s.final = true
	if err := s.readPast(); err != nil {
		return types.NamespacedName{}, nil, err
	}
	// An uninstall also goes by the keep policy in the manifest.
	doomed, err = s.foreseeDeletions(slices.DeleteFunc(s.dropped(nil), func(o *object) bool { return keep(o) }))
	if err != nil {
		return types.NamespacedName{}, nil, err
	}
	s.hooks = t.records[t.history.latest().version].release.Hooks
	byHooks, err := s.replacedByHooks()
	for _, o := range byHooks {
		if _, listed := s.deleted[o.id()]; !listed {
			doomed = append(doomed, o)
		}
	}
	return old, doomed, err
}

// tryRest dry-runs what a move needs beyond the manifest: the hooks and Helm's record.
func (p *planner) tryRest(rendered *helmrelease.Release) error {
	for _, hook := range rendered.Hooks {
		if !p.runs(hook) {
			continue
		}
		objects, err := p.read(hook.Manifest, toApply)
		if err != nil {
			return err
		}
		for _, o := range objects {
			if err := cmp.Or(p.tryCreate(o), p.checkHookName(o)); err != nil {
				return err
			}
		}
	}
	rendered.Name, rendered.Version, rendered.Info = p.release.Name, p.history.latest().version+1, &helmrelease.Info{Status: helmrelease.StatusPendingInstall}
	record, err := p.secretFor(rendered, metav1.ObjectMeta{}, nil)
	if err != nil {
		return err
	}
	_, err = p.clients.Core.CoreV1().Secrets(p.release.Namespace).Create(p.ctx, record, metav1.CreateOptions{DryRun: dryRun})
	return p.noteRefusal(objectID{secretKind, p.release.Namespace, record.Name}, err)
}

// checkHookName notes a conflict if a hook's name is taken, and would stay so.
func (p *planner) checkHookName(o *object) error {
	if kind := o.id().kind; o.GetName() == "" || kind == crdKind || kind == namespaceKind {
		return nil
	}
	live, err := p.live(p.ctx, o)
	if err != nil || live == nil || p.freed.Has(live.GetUID()) {
		return err
	}
	err = p.hookConflict(o.id(), live)
	conflict, taken := errors.AsType[*ConflictError](err)
	if !taken {
		return err
	}
	// The old release's hooks are free once it is gone.
	if p.leaving.Name == "" || conflict.owner != p.leaving {
		p.plan.addConflict(conflict)
	}
	return nil
}
