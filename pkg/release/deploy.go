package release

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/redact"
	"github.com/helmoperator/helm-operator/internal/worker"
)

// TillerError says that Helm 2 has a release of the wanted name.
type TillerError struct{ name, namespace string }

func (e *TillerError) Error() string {
	return fmt.Sprintf("Tiller, in namespace %s, has a release named %s and Helm 3 has none: convert it with helm-2to3, or choose another releaseName",
		e.namespace, e.name)
}

func (r *run) install(ctx context.Context) error {
	if err := r.checkTiller(); err != nil {
		return err
	}
	if err := r.checkNamespace(ctx); err != nil {
		return &ActionError{Install, err}
	}
	spec := r.want.spec
	r.installed, r.fresh = len(r.history) == 0, false
	return r.deploy(ctx, Install, func(config *action.Configuration, loaded *chart.Chart) error {
		install := action.NewInstall(config)
		install.ReleaseName, install.Namespace = r.release.Name, r.release.Namespace
		install.Timeout, install.Wait, install.Force = spec.GetTimeout(), spec.GetWait(), spec.ForceUpgrade
		install.PostRenderer = postRendererFor(ctx, spec.PostRenderers)
		install.SkipCRDs, install.SkipSchemaValidation, install.Replace = true, true, len(r.history) > 0
		_, err := install.Run(loaded, r.values())
		return err
	})
}

func (r *run) upgrade(ctx context.Context) error {
	spec := r.want.spec
	r.installed, r.fresh = false, false
	return r.deploy(ctx, Upgrade, func(config *action.Configuration, loaded *chart.Chart) error {
		upgrade := action.NewUpgrade(config)
		upgrade.Namespace, upgrade.SkipSchemaValidation = r.release.Namespace, true
		upgrade.Timeout, upgrade.Wait, upgrade.Force = spec.GetTimeout(), spec.GetWait(), spec.ForceUpgrade
		upgrade.ResetValues, upgrade.ReuseValues = spec.GetResetValues(), !spec.GetResetValues()
		upgrade.PostRenderer = postRendererFor(ctx, spec.PostRenderers)
		_, err := upgrade.Run(r.release.Name, loaded, r.values())
		return err
	})
}

// deploy is what an install and an upgrade have in common.
func (r *run) deploy(ctx context.Context, kind Action, act func(*action.Configuration, *chart.Chart) error) error {
	s := r.begin(ctx, kind, r.nextStamp(kind))
	s.stamp.secrets = r.secretPaths(ctx)
	defer s.end()
	loaded, err := r.desired.Chart.Load()
	if err == nil {
		err = r.prepare(s, loaded)
	}
	if err != nil {
		return &ActionError{kind, err}
	}
	err = s.perform(func(config *action.Configuration) error { return act(config, loaded) })
	// Helm's words for a taken object do not say whose it is.
	if err != nil && s.version == 0 && strings.Contains(err.Error(), "exists and cannot be imported") {
		s.failure = s.firstConflict(s.built)
	}
	return r.conclude(s, err)
}

func (r *run) begin(ctx context.Context, kind Action, mark stamp) *session {
	s := r.newSession(ctx, kind)
	s.stamp = mark
	s.starting = func() error {
		if err := r.observer.Starting(ctx, kind, describe(r.observed(), r.want)); err != nil {
			return err
		}
		if kind == Install && r.want.spec.CreateNamespace {
			return r.createNamespace(ctx)
		}
		return nil
	}
	return s
}

// prepare does what has to come before the chart is rendered.
func (r *run) prepare(s *session, loaded *chart.Chart) error {
	if err := s.readPast(); err != nil || (len(loaded.CRDObjects()) == 0 && !hasSchema(loaded)) {
		return err
	}
	enabled, values, err := r.resolve(s.ctx)
	if err == nil {
		err = r.checkValues(s.ctx, enabled, values)
	}
	if err != nil {
		return err
	}
	shipped, err := s.shippedCRDs(enabled)
	if err != nil {
		return err
	}
	return r.applyShipped(s, shipped)
}

func (r *run) createNamespace(ctx context.Context) error {
	namespaces, name := r.clients.Core.CoreV1().Namespaces(), r.release.Namespace
	// An account may be able to use a namespace that it could not create.
	if _, err := namespaces.Get(ctx, name, metav1.GetOptions{}); err == nil {
		return nil
	}
	_, err := namespaces.Create(ctx, &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return requestError(err, "creating namespace %s", name)
}

// conclude settles an action that may have stored a revision. A failure that
// its record holds is no error: the next decision deals with it.
func (r *run) conclude(s *session, err error) error {
	if err != nil && s.failure != nil {
		err = s.failure
	}
	if s.version == 0 {
		return &ActionError{s.action, err}
	}
	// The new record has taken over the count of failures.
	r.client.memorise(r.release, func(m *memory) { m.removed = nil })
	if made, _ := r.history.find(s.version); err != nil && made.status.IsPending() && !r.unsure {
		// Helm leaves a rollback pending when one of its hooks fails.
		description := redact.From(s.ctx).Message(err.Error())
		if err := r.setStatus(s.ctx, s.version, helmrelease.StatusFailed, description, s.stampFor(helmrelease.StatusFailed, description)); err != nil {
			return err
		}
	}
	switch {
	case errors.Is(err, worker.ErrInterrupted):
		return err
	case r.unsure:
		// Helm only logs some failures to write its record.
		return &ActionError{s.action, s.failure}
	case err != nil:
		return r.checkFresh(s.ctx)
	}
	return nil
}

// checkFresh finds out whether an uninstall would delete only what this run made.
func (r *run) checkFresh(ctx context.Context) error {
	if !r.installed {
		return nil
	}
	s := r.newSession(ctx, Uninstall)
	if err := s.readPast(); err != nil {
		return err
	}
	for _, o := range s.past.objects {
		live, err := r.live(ctx, o)
		if err != nil || (live != nil && s.removable(o, live) && !r.created.Has(live.GetUID())) {
			return err
		}
	}
	r.fresh = true
	return nil
}

// cleanUp uninstalls a first revision that failed.
func (r *run) cleanUp(ctx context.Context) error {
	failed := r.history.latest()
	r.installed, r.fresh = false, false
	if err := r.newSession(ctx, Uninstall).uninstall(true); err != nil && r.history.installed() {
		return &ActionError{Uninstall, fmt.Errorf("%w (after: %s)", err, failed.cause)}
	}
	failed.writtenAt = time.Now()
	r.client.memorise(r.release, func(m *memory) { m.removed = &failed })
	return nil
}
