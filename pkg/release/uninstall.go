package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Removal tells what Remove did.
type Removal struct {
	// Uninstalled is set if there was a release and it was the HelmRelease's.
	Uninstalled bool
	// Warning tells the user of something that was left in place.
	Warning string
}

// Remove uninstalls a release if it belongs to hr. It needs no chart or values.
func (c *Manager) Remove(ctx context.Context, hr *model.Def, id model.ReleaseID, observer Observer) (Removal, error) {
	release := id.Key()
	t := c.newTarget(hr, release, observer)
	ending, err := c.clients.NamespaceEnding(ctx, release.Namespace)
	if err != nil {
		return Removal{}, err
	}
	read := t.wholeHistory
	if ending {
		read = c.listHistory
	}
	if t.history, err = read(ctx, release); err != nil {
		return Removal{}, err
	}
	s := t.newSession(ctx, Uninstall)
	s.final = true
	// The namespace may have taken some records, or all, before we came.
	incomplete := ending && t.history.latest().status != helmrelease.StatusDeployed
	if len(t.history) > 0 {
		owner, err := t.owner(ctx)
		if err != nil {
			return Removal{}, err
		}
		if !owner.Is(hr.Ref.Key()) {
			return Removal{Warning: fmt.Sprintf("release %s was left in place: this HelmRelease neither made nor adopted it", release)}, nil
		}
		if isTakingOver(t.history, owner) {
			return Removal{Warning: fmt.Sprintf("release %s was left in place: someone else made it, and this HelmRelease never succeeded in taking it over", release)}, nil
		}
		// A namespace that is being deleted lets no hook be created.
		if err := s.uninstall(!ending); err != nil && len(t.history) > 0 {
			return Removal{}, &ActionError{Uninstall, err}
		} else if err != nil {
			return Removal{Uninstalled: true, Warning: fmt.Sprintf("release %s was uninstalled, but: %s", release, redact.From(ctx).Scrub(err.Error()))}, nil
		}
	}
	removal := Removal{Uninstalled: t.changed}
	if incomplete {
		removal.Warning, err = s.removeStrays()
	}
	return removal, err
}

func (s *session) uninstall(withHooks bool) error {
	if err := s.readPast(); err != nil {
		return err
	}
	if err := s.includePast(); err != nil {
		return err
	}
	s.skipPassedHooks()
	err := s.perform(func(config *action.Configuration) error {
		uninstall := action.NewUninstall(config)
		uninstall.Timeout, uninstall.DisableHooks = s.hr.Timeout, !withHooks
		uninstall.DeletionPropagation = "background"
		_, err := uninstall.Run(s.release.Name)
		return err
	})
	if err != nil {
		// Helm's own error for an object that will not go names no cause.
		return cmp.Or(s.failure, err)
	}
	return nil
}

// skipPassedHooks keeps a resumed uninstall from running its pre-delete hooks
// again. What they need may be gone by now.
func (s *session) skipPassedHooks() {
	latest := s.history.latest()
	if latest.outcome != outcomeDeleting {
		return
	}
	for _, hook := range s.records[latest.version].release.Hooks {
		hook.Events = slices.DeleteFunc(hook.Events, func(event helmrelease.HookEvent) bool { return event == helmrelease.HookPreDelete })
	}
}

// includePast has Helm, which uninstalls only the latest manifest, also remove what
// failed attempts dropped from it and never got to delete.
func (s *session) includePast() error {
	latest, err := s.load(s.ctx, s.history.latest().version)
	if err != nil {
		return err
	}
	objects, err := s.read(latest.release.Manifest, applied)
	if err != nil {
		return err
	}
	var extra strings.Builder
	for _, o := range s.dropped(objects) {
		fmt.Fprintf(&extra, "\n---\n# Source: an earlier revision\n%s\n", encodeJSON(o.Object))
	}
	s.alsoUninstall = extra.String()
	return nil
}
