package release

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/go-kit/log/level"
	"helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmoperator/helm-operator/internal/base/redact"
)

// test runs the chart's tests and stamps their outcome on the latest revision.
func (r *run) test(ctx context.Context) error {
	latest := r.history.latest()
	s := r.begin(ctx, Test, stamp{})
	if err := s.readPast(); err != nil {
		return &ActionError{Test, err}
	}
	if err := s.starting(); err != nil {
		return err
	}
	var tested *helmrelease.Release
	err := s.perform(func(config *action.Configuration) (err error) {
		tests := action.NewReleaseTesting(config)
		tests.Namespace, tests.Timeout = r.release.Namespace, r.want.spec.Test.Timeout
		tested, err = tests.Run(r.release.Name)
		return err
	})
	if tested == nil || s.outage || r.unsure {
		return &ActionError{Test, cmp.Or(s.failure, err)}
	}
	if r.want.spec.Test.Cleanup {
		if err := s.deleteTests(tested); err != nil {
			_ = level.Warn(r.logger).Log("msg", "the test objects were not deleted", "err", redact.From(ctx).Message(err.Error()))
		}
		s.reportKept()
	}
	if err := r.restamp(ctx, latest.version, r.testedStamp(ctx, latest.stamp, cmp.Or(s.failure, err))); err != nil {
		return err
	}
	if err != nil {
		return r.checkFresh(ctx)
	}
	return nil
}

func (r *run) testedStamp(ctx context.Context, mark stamp, failure error) stamp {
	if mark.series != r.want.series {
		mark.series, mark.failures = r.want.series, 0
	}
	if mark.action == Rollback {
		// It holds what is wanted now, and no longer stands for a failure.
		mark.action = adopted
	}
	if failure == nil {
		mark.test, mark.failed, mark.cause = testPassed, "", ""
		return mark
	}
	if mark.test == testDue || (mark.test == testFailed && mark.failures > 0) {
		mark.test = testFailed
	} else {
		mark.test = testFailedLate
	}
	return mark.failedIn(Test, redact.From(ctx).Message(failure.Error()))
}

func (s *session) deleteTests(tested *helmrelease.Release) error {
	var failures []error
	for _, hook := range tested.Hooks {
		// An object that also serves another hook may be in use.
		serves := func(event helmrelease.HookEvent) bool { return event != helmrelease.HookTest }
		if slices.ContainsFunc(hook.Events, serves) || hook.Kind == crdKind.Kind {
			continue
		}
		objects, err := s.read(hook.Manifest, applied)
		failures = append(failures, err)
		for _, o := range objects {
			failures = append(failures, s.deleteHook(o))
		}
	}
	return errors.Join(failures...)
}
