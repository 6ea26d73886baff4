package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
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
		install.Timeout, install.Wait, install.Force = spec.Timeout, spec.Wait, spec.Apply.Force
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
		upgrade.Timeout, upgrade.Wait, upgrade.Force = spec.Timeout, spec.Wait, spec.Apply.Force
		upgrade.ResetValues, upgrade.ReuseValues = !spec.ReuseValues, spec.ReuseValues
		upgrade.PostRenderer = postRendererFor(ctx, spec.PostRenderers)
		_, err := upgrade.Run(r.release.Name, loaded, r.values())
		return err
	})
}

// deploy is what an install and an upgrade have in common.
func (r *run) deploy(ctx context.Context, kind Action, act func(*action.Configuration, *chart.Chart) error) error {
	s := r.begin(ctx, kind, r.nextStamp(kind))
	s.stamp.secrets = r.secretPaths(ctx)
	s.unapproved = r.client.options.ProtectData && !r.change().Approved()
	defer s.end()
	loaded, err := r.desired.Chart.Load()
	if err == nil {
		s.stamp.takeover, err = r.takeoverOfNext(ctx)
	}
	if err == nil {
		err = r.prepare(s, loaded)
	}
	if err != nil {
		return &ActionError{kind, err}
	}
	return r.conclude(s, s.perform(func(config *action.Configuration) error { return act(config, loaded) }))
}

func (r *run) begin(ctx context.Context, kind Action, mark stamp) *session {
	s := r.newSession(ctx, kind)
	s.stamp = mark
	s.starting = func() error {
		if err := r.observer.Starting(ctx, kind, describe(r.observed(), r.want)); err != nil {
			return err
		}
		if kind == Install && r.want.spec.CreateNamespace {
			return s.createNamespace(s.manifest)
		}
		return nil
	}
	return s
}

// prepare does what has to come before the chart is rendered.
func (r *run) prepare(s *session, loaded *chart.Chart) error {
	// A rehearsal may have left the kinds of its own render behind.
	clear(s.declared)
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

// createNamespace makes the release's namespace if it is missing. If the chart has
// it among its objects, it is made as the chart says, and as the release's own.
func (s *session) createNamespace(manifest []*object) error {
	name := s.release.Namespace
	namespace := &object{&unstructured.Unstructured{}, cluster.NewResource(namespaceKind.WithVersion("v1"), "namespaces", false)}
	namespace.SetGroupVersionKind(namespace.resource.GroupVersionKind)
	namespace.SetName(name)
	namespace.SetLabels(map[string]string{"name": name})
	// An account may be able to use a namespace that it could not create.
	if live, _ := s.live(s.ctx, namespace); live != nil {
		return nil
	}
	if i := slices.IndexFunc(manifest, func(o *object) bool { return o.id() == namespace.id() }); i >= 0 {
		namespace = objectOf(infoOf(manifest[i]))
		s.mark(namespace)
		s.annotate(namespace)
	}
	if _, err := s.post(namespace); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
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
	r.mismatch = false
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
	case err != nil && s.hasWebhook && strings.Contains(err.Error(), "failed calling webhook"):
		// The chart's own webhook is not up yet, and after an uninstall it never would be.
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
