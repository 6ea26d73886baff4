package e2e

import (
	"errors"
	"fmt"

	"github.com/helmoperator/helm-operator/test/rig"
)

// actionCount has a series for each kind of action on each release, from the moment
// when the first such action ends.
const actionCount = "release_action_duration_seconds_count"

// metric fails the test if the series does not exist.
func (w *world) metric(name string, labels ...string) int {
	w.t.Helper()
	value, err := w.operator.Metric(name, labels...)
	w.NoError(err)
	return int(value)
}

// metricBecomes waits until the series exists and has the value.
func (w *world) metricBecomes(want int, name string, labels ...string) {
	w.t.Helper()
	w.awaitMetric(func(got int) bool { return got == want }, fmt.Sprint(want), name, labels)
}

func (w *world) awaitMetric(accept func(int) bool, want, name string, labels []string) {
	w.t.Helper()
	w.until(func() error {
		got, err := w.operator.Metric(name, labels...)
		if err == nil && !accept(int(got)) {
			return fmt.Errorf("%s%v: got %v, want %s", name, labels, got, want)
		}
		return err
	})
}

func (w *world) releaseLabels(release string) []string {
	return []string{fmt.Sprintf("target_namespace=%q", w.ns), fmt.Sprintf("release_name=%q", release)}
}

func (w *world) actionLabels(release, action string) []string {
	return append(w.releaseLabels(release), fmt.Sprintf("action=%q", action))
}

// actions counts the actions of one kind on a release; "sync" is a whole
// reconciliation. An action is counted only after it has written the status that a
// test has waited for, so this waits for the first one.
func (w *world) actions(release, action string) int {
	w.t.Helper()
	w.actionsReach(release, action, 1)
	return w.metric(actionCount, w.actionLabels(release, action)...)
}

// actionsReach waits until a release has had at least so many actions of one kind.
func (w *world) actionsReach(release, action string, least int) {
	w.t.Helper()
	w.awaitMetric(func(got int) bool { return got >= least }, fmt.Sprint("at least ", least), actionCount, w.actionLabels(release, action))
}

// neverRan asserts that the operator works on a release, and has run no action of
// this kind on it.
func (w *world) neverRan(release, action string, why ...any) {
	w.t.Helper()
	w.Contains([]string{"install", "upgrade", "rollback", "uninstall", "test"}, action)
	w.until(func() error {
		_, err := w.operator.Metric(actionCount, w.releaseLabels(release)...)
		return err
	})
	w.NoError(w.operator.NoMetric(actionCount, w.actionLabels(release, action)...), why...)
}

// untouched returns nil if the operator has no action of any kind on record for a release.
func (w *world) untouched(release string) error {
	return w.operator.NoMetric(actionCount, w.releaseLabels(release)...)
}

// idlePasses returns after the operator has looked at a release twice more,
// for no reason that concerns it.
func (w *world) idlePasses(release string) {
	w.t.Helper()
	for range 2 {
		// An operator that has just started has yet to count its first.
		before, err := w.operator.Metric(actionCount, w.actionLabels(release, "sync")...)
		if !errors.Is(err, rig.ErrNoSeries) {
			w.NoError(err)
		}
		w.commitAt("elsewhere", rig.Files{"noise": uniqueName()})
		w.NoError(w.operator.SyncGit())
		w.actionsReach(release, "sync", int(before)+1)
	}
}
