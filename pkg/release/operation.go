package release

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/wait"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// repairAction is no action of Helm's: it makes no revision and runs no hooks.
const repairAction model.Action = "repair"

// operation is what the parts of one action share: a client for objects, what the
// release had before, and the way to warn its user.
type operation struct {
	*target
	action  model.Action
	options model.ActionOptions
	// timeout bounds each hook and each wait.
	timeout time.Duration
	objects *apply.Client
	locator *manifest.Locator
	// rules know of no earlier objects until readPrevious has run.
	rules *objects.Rules
	// earlier holds the revisions that readPrevious has read, newest first.
	earlier []earlierManifest
	// newObjects is what those of them that are not good have made.
	newObjects storage.NewObjects
	// untested stands in for the list that the deployed revision's record lacks, if that revision has yet to pass its tests.
	// It holds the objects that are new since the last good revision, each with the time of the first record that has it.
	untested map[manifest.ID]time.Time

	// parsed spares the work of reading a manifest twice, as a hook's is.
	parsed map[parsedKey][]*manifest.Object
	// notes collects the warnings of a dry run, which the observer must not hear.
	notes    []string
	isDryRun bool
	// redefining holds the CRDs of crds/ that a dry run has not written, and whose old schemas must not count.
	redefining []*manifest.Object
}

// earlierManifest is a stored revision with the objects of its manifest.
type earlierManifest struct {
	storage.Revision
	objects []*manifest.Object
	// began is when its record was created, by the API server's clock.
	began time.Time
	// copiedFrom is the namespace that its record was written for, if that is not the release's.
	copiedFrom string
}

type parsedKey struct {
	manifest string
	purpose  manifest.Purpose
}

func (t *target) newOperation(action model.Action) *operation {
	options := t.def.Options(action)
	op := &operation{
		target: t, action: action, options: options, timeout: options.Timeout,
		objects: apply.NewClient(t.clients.Dynamic, options.Apply),
		locator: manifest.NewLocator(t.clients.Discovery, t.release.Namespace),
		rules:   &objects.Rules{Release: t.release, HelmRelease: t.def.Ref, BoundCRDs: t.def.BoundCRDs},
		parsed:  map[parsedKey][]*manifest.Object{},
	}
	if action == model.Test {
		op.timeout = t.def.Test.Timeout
	}
	return op
}

// hookEvents returns the events whose hooks the action runs, in their order.
func hookEvents(action model.Action) []hooks.Event {
	return map[model.Action][]hooks.Event{
		model.Install:   {hooks.PreInstall, hooks.PostInstall},
		model.Upgrade:   {hooks.PreUpgrade, hooks.PostUpgrade},
		model.Rollback:  {hooks.PreRollback, hooks.PostRollback},
		model.Uninstall: {hooks.PreDelete, hooks.PostDelete},
		model.Test:      {hooks.Test},
	}[action]
}

// events returns those whose hooks the action runs under its options. Tests cannot be disabled so.
func (op *operation) events() []hooks.Event {
	if op.options.DisableHooks && op.action != model.Test {
		return nil
	}
	return hookEvents(op.action)
}

func (op *operation) runs(hook *hooks.Hook) bool { return hook.RunsOn(op.events()...) }

// updatesCRDs reports whether the action writes a CRD of crds/ that exists already.
func (op *operation) updatesCRDs() bool { return op.options.UpdatesCRDs(op.objects.Method()) }

func (op *operation) waiter() wait.Waiter {
	waiter := wait.Waiter{Clients: op.clients, Objects: op.objects}
	if op.observer != nil {
		waiter.Progress = op.observer.Waiting
	}
	return waiter
}

// healthChecks returns those that count under the Def's wait strategy.
func (op *operation) healthChecks() (wait.HealthChecks, error) {
	if op.def.WaitStrategy != model.WaitKStatus {
		return nil, nil
	}
	return wait.CompileHealthChecks(op.def.HealthChecks)
}

// followMethodOf settles how the action writes, now that the latest record is known. A test or
// a repair makes no revision, so where the Def leaves a choice it goes by that record too.
func (op *operation) followMethodOf(latest model.ApplyMethod) {
	makesNoRevision := op.action == model.Test || op.action == repairAction
	options := op.options.Apply
	if makesNoRevision && options.MethodOutranksForce {
		options.Method = model.ApplyAsBefore
	}
	op.objects.SetMethod(methodAfter(options, latest))
}

// methodAfter returns the method that options come to after a revision which was applied by before.
func methodAfter(options model.Apply, before model.ApplyMethod) model.ApplyMethod {
	switch {
	case options.Method == model.ClientSideApply || options.Method == model.ServerSideApply:
		return options.Method
	case before == model.ServerSideApply && (!options.Force || options.MethodOutranksForce):
		return model.ServerSideApply
	}
	return model.ClientSideApply
}

// read returns a manifest's objects, which the caller must not change. Those that are to be
// applied are validated.
func (op *operation) read(ctx context.Context, text string, purpose manifest.Purpose) ([]*manifest.Object, error) {
	key := parsedKey{text, purpose}
	if known, ok := op.parsed[key]; ok {
		return known, nil
	}
	located, err := op.locator.Locate(ctx, text, purpose)
	if err == nil && purpose == manifest.ToApply {
		err = manifest.Validate(ctx, op.clients.Discovery, slices.Concat(located, op.redefining), op.options.Apply.SkipValidation)
	}
	if err != nil {
		return nil, err
	}
	op.parsed[key] = located
	return located, nil
}

// readPrevious reads the records back to the last successful one. It must run before the
// action stores a revision of its own.
func (op *operation) readPrevious(ctx context.Context) error {
	history, previous := op.store.History, &op.rules.Previous
	helmsBase := history.InService()
	if op.action == model.Rollback || op.action == model.Uninstall {
		helmsBase = history.Latest()
	}
	var leftovers []*manifest.Object
	for _, each := range slices.Backward(history.Current()) {
		stored, err := op.store.Load(ctx, each.Version)
		if err != nil {
			return err
		}
		if each.Version == history.Latest().Version {
			op.followMethodOf(stored.Release.ApplyMethod)
		}
		stated, err := op.read(ctx, stored.Release.Manifest, manifest.AlreadyApplied)
		if err != nil {
			return fmt.Errorf("revision %d: %w", each.Version, err)
		}
		var copiedFrom string
		if op.isCopy(stored) {
			copiedFrom = stored.Release.Namespace
			stated = previous.Relocate(stated, copiedFrom, op.release)
		}
		listed, err := op.leftoversOf(ctx, each)
		if err != nil {
			return fmt.Errorf("revision %d: %w", each.Version, err)
		}
		leftovers = append(leftovers, listed...)
		revision := objects.Revision{Objects: stated, Hooks: stored.Release.Hooks, IsOwnAttempt: each.Action != "", IsHelmsBase: each.Version == helmsBase.Version}
		// An uninstall overwrites the status of the revision that it removes. If that one was
		// adopted it must have been deployed, since no other is.
		if each.Succeeded() || (each.Status == storage.Uninstalling && each.Action == model.Adopt) {
			revision.DeployedAt = each.WrittenAt
		}
		previous.Add(revision)
		op.earlier = append(op.earlier, earlierManifest{each, stated, stored.Meta.CreationTimestamp.Time, copiedFrom})
		if each.Succeeded() && !stored.Unreadable {
			break
		}
	}
	previous.AddLeftovers(leftovers)
	op.newObjects = newObjectsOf(op.earlier)
	return op.readUntested(ctx)
}

// warn tells the user of something that does not stop the action.
func (op *operation) warn(ctx context.Context, reason, format string, args ...any) {
	message := redact.From(ctx).Message(fmt.Sprintf(format, args...))
	if op.isDryRun || op.observer == nil {
		op.notes = append(op.notes, message)
	} else {
		op.observer.Warn(reason, message)
	}
}

func (op *operation) warnOfUnknownFields(ctx context.Context) {
	if fields := op.objects.UnknownFields(); len(fields) > 0 {
		op.warn(ctx, EventUnknownField, "the API server does not know these fields, and drops them: %s", strings.Join(fields, "; "))
	}
}
