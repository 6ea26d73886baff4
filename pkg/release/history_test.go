package release

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

func TestAnAttemptIsRedundantUnlessItSetsAFieldOfItsOwn(t *testing.T) {
	pod := func(name, container string) []*manifest.Object {
		parsed, err := manifest.Parse(t.Context(), "---\n{apiVersion: v1, kind: Pod, metadata: {name: "+name+"}, spec: {containers: [{name: main, "+container+"}]}}")
		require.NoError(t, err)
		return []*manifest.Object{{Unstructured: parsed[0]}}
	}
	deployed := earlierManifest{Revision: rev(1, "deployed"), objects: pod("web", "image: a, workingDir: /")}
	for name, c := range map[string]struct {
		second, third []*manifest.Object
		want          string
	}{
		"other values":             {pod("web", "image: b"), pod("web", "image: c, args: [x, z]"), "3,2"},
		"a field that is deployed": {pod("web", "workingDir: /srv"), pod("web", "image: c"), "3,2"},
		"a field of its own":       {pod("web", "tty: true"), pod("web", "image: c"), "3"},
		"the same field twice":     {pod("web", "tty: true"), pod("web", "tty: false"), "2"},
		"an item of a merged list": {pod("web", "env: [{name: A}]"), pod("web", "env: [{name: B}]"), ""},
		"an object that is pruned": {pod("other", "tty: true"), pod("web", "image: c"), "3,2"},
		"an item that others have": {pod("web", "env: [{name: A, value: '1'}]"), pod("web", "env: [{name: A, value: '2'}]"), "2"},
	} {
		earlier := []earlierManifest{{Revision: rev(3, "failed"), objects: c.third}, {Revision: rev(2, "failed"), objects: c.second}, deployed}
		require.Equal(t, c.want, redundantAttempts(pod("web", "image: d, args: [w]"), earlier), name)
	}
}

func TestMaxHistorySparesEachFailedChangeThatIsNotRedundant(t *testing.T) {
	h := storage.History{
		rev(1, "superseded old"), rev(2, "deployed old"), rev(3, "failed digest=a"), rev(4, "failed digest=a"), rev(5, "failed digest=b"),
		rev(6, "failed digest=c"), rev(7, "failed digest=d"), rev(8, "failed digest=e"), rev(9, "failed redundant=7"),
	}
	var dropped []int
	for _, r := range surplus(h, goal{def: &model.Def{MaxHistory: 1}}) {
		dropped = append(dropped, r.Version)
	}
	require.Equal(t, []int{1, 3, 7}, dropped)
}

func TestMaxHistoryDropsFailedRevisionsBeforeTheRollbackTarget(t *testing.T) {
	h := storage.History{rev(1, "superseded old"), rev(2, "superseded old"), rev(3, "failed"), rev(4, "failed"), rev(5, "deployed")}
	for limit, want := range map[int][]int{1: {1, 3, 4, 2}, 2: {1, 3, 4}, 3: {1, 3}, 4: {1}, 5: nil} {
		var dropped []int
		for _, r := range surplus(h, goal{def: &model.Def{MaxHistory: limit}}) {
			dropped = append(dropped, r.Version)
		}
		require.Equal(t, want, dropped, "maxHistory %d", limit)
	}
}
