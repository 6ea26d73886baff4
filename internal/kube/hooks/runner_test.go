package hooks

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// journal is a Cluster that writes down each call, and fails the one that failAt names.
type journal struct {
	calls  []string
	failAt string
}

var errFailed = errors.New("failed")

func (j *journal) note(verb, name string) error {
	j.calls = append(j.calls, verb+" "+name)
	if verb+" "+name == j.failAt {
		return errFailed
	}
	return nil
}

func (j *journal) Read(_ context.Context, hook *Hook) ([]*manifest.Object, error) {
	o := &manifest.Object{Unstructured: &unstructured.Unstructured{}}
	o.SetName(hook.Name)
	return []*manifest.Object{o}, nil
}

func (j *journal) Create(_ context.Context, objects []*manifest.Object) ([]*manifest.Object, error) {
	return objects, j.note("create", objects[0].GetName())
}

func (j *journal) Await(_ context.Context, objects []*manifest.Object) error {
	return j.note("await", objects[0].GetName())
}

func (j *journal) Delete(_ context.Context, hook *Hook) error { return j.note("delete", hook.Name) }

func hook(name string, policies ...DeletePolicy) *Hook {
	return &Hook{Name: name, Kind: "Job", Events: []Event{PreUpgrade}, DeletePolicies: policies}
}

func TestDeletePolicies(t *testing.T) {
	crd := hook("a", BeforeCreation, OnSuccess)
	crd.Kind = crdKind
	for name, test := range map[string]struct {
		hooks        []*Hook
		failAt, want string
		runsOn       bool
		phases       []Phase
	}{
		"no policy deletes before creation": {hooks: []*Hook{hook("a")}, want: "delete a, create a, await a", phases: []Phase{Succeeded}},
		"success deletes after all, the last first": {hooks: []*Hook{hook("a", OnSuccess), hook("b", OnSuccess), hook("c", OnFailure)},
			want: "create a, await a, create b, await b, create c, await c, delete b, delete a", phases: []Phase{Succeeded, Succeeded, Succeeded}},
		"a failure deletes itself and those that succeeded": {hooks: []*Hook{hook("a", OnSuccess), hook("b", OnFailure), hook("c")}, failAt: "await b",
			want: "create a, await a, create b, await b, delete b, delete a", phases: []Phase{Succeeded, Failed, ""}},
		"a failed hook stays for its log": {hooks: []*Hook{hook("a", OnSuccess)}, failAt: "await a", want: "create a, await a", phases: []Phase{Failed}},
		"a hook that runs on is left alone, with what it needs": {hooks: []*Hook{hook("a", OnSuccess), hook("b", OnFailure)}, failAt: "await b", runsOn: true,
			want: "create a, await a, create b, await b", phases: []Phase{Succeeded, Failed}},
		"a refused create deletes nothing":  {hooks: []*Hook{hook("a", OnFailure)}, failAt: "create a", want: "create a", phases: []Phase{Failed}},
		"a refused deletion stops the hook": {hooks: []*Hook{hook("a")}, failAt: "delete a", want: "delete a", phases: []Phase{""}},
		"a CRD is never deleted":            {hooks: []*Hook{crd}, want: "create a, await a", phases: []Phase{Succeeded}},
	} {
		cluster := &journal{failAt: test.failAt}
		runner := Runner{Cluster: cluster, Clock: clock.RealClock{}, Starting: func(context.Context) error { return nil }, RunsOn: func(error) bool { return test.runsOn }}
		err := runner.Run(t.Context(), test.hooks, PreUpgrade)
		require.Equal(t, test.failAt != "", errors.Is(err, errFailed), name)
		require.Equal(t, test.want, strings.Join(cluster.calls, ", "), name)
		for i, each := range test.hooks {
			require.Equal(t, test.phases[i], each.LastRun.Phase, name)
		}
	}
}

func TestHookIsNotCreatedUnlessItsStartIsStored(t *testing.T) {
	cluster, migration := &journal{}, hook("a", OnSuccess)
	err := Runner{Cluster: cluster, Clock: clock.RealClock{}, Starting: func(context.Context) error {
		require.Equal(t, Running, migration.LastRun.Phase)
		return errFailed
	}}.Run(t.Context(), []*Hook{migration}, PreUpgrade)
	require.ErrorIs(t, err, errFailed)
	require.Empty(t, cluster.calls)
}

func TestHooksRunByWeightAndThenByName(t *testing.T) {
	first, last, other := hook("z"), hook("a"), hook("other")
	first.Weight, last.Weight, other.Events = -1, 10, []Event{PostUpgrade}
	var names []string
	for _, each := range Select([]*Hook{last, hook("c"), other, hook("b"), first}, PreUpgrade) {
		names = append(names, each.Name)
	}
	require.Equal(t, []string{"z", "b", "c", "a"}, names)
}
