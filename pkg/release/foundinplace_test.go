package release

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

func TestUndoingAnAttemptSparesWhatItTookOver(t *testing.T) {
	began := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	tested := func(state storage.TestState) storage.Revision {
		return storage.Revision{Status: storage.Deployed, Labels: storage.Labels{Test: state}}
	}
	for name, c := range map[string]struct {
		action                model.Action
		purpose               objects.Purpose
		older, seen, deployed bool
		latest                storage.Revision
		listed                string
		unwanted, spared      bool
	}{
		"made by the install":             {action: model.Uninstall, purpose: objects.CleanUp},
		"older than the install":          {action: model.Uninstall, purpose: objects.CleanUp, older: true, spared: true},
		"older, and its tests failed":     {action: model.Uninstall, purpose: objects.CleanUp, older: true, deployed: true, spared: true},
		"taken within the same second":    {action: model.Uninstall, purpose: objects.CleanUp, seen: true, spared: true},
		"older than the upgrade":          {action: model.Rollback, older: true, spared: true},
		"made by the upgrade":             {action: model.Rollback},
		"made by a forgotten attempt":     {action: model.Uninstall, purpose: objects.CleanUp, older: true, listed: "[]"},
		"another was found in place":      {action: model.Rollback, older: true, listed: `["Secret shop/other"]`},
		"made between two attempts":       {action: model.Rollback, listed: `["Secret shop/login"]`, spared: true},
		"its upgrade's tests failed":      {action: model.Rollback, deployed: true, latest: tested(storage.TestFailed), listed: `["Secret shop/login"]`, spared: true},
		"its upgrade's tests passed":      {action: model.Rollback, deployed: true, latest: tested(storage.TestPassed), listed: `["Secret shop/login"]`},
		"in service since":                {action: model.Rollback, older: true, deployed: true},
		"dropped by the chart":            {action: model.Upgrade, older: true, seen: true},
		"the release is no more wanted":   {action: model.Uninstall, purpose: objects.Uninstall, older: true, seen: true, unwanted: true},
		"a remediation uninstalls":        {action: model.Uninstall, purpose: objects.Uninstall, listed: `["Secret shop/login"]`, spared: true},
		"and deletes what was in service": {action: model.Uninstall, purpose: objects.Uninstall, older: true, deployed: true},
		"dropped after a failed attempt":  {action: model.Upgrade, listed: `["Secret shop/login"]`, spared: true},
		"dropped after a good revision":   {action: model.Upgrade, latest: tested(storage.TestPassed), listed: `["Secret shop/login"]`},
	} {
		live := manifest.Named(cluster.NewResource(manifest.Secret.WithVersion("v1"), "secrets", true), "shop", "login")
		live.SetUID("1")
		live.SetCreationTimestamp(metav1.NewTime(began))
		op := &operation{
			target: &target{def: &model.Def{}, takenOver: sets.New[types.UID](), isUnwanted: c.unwanted},
			action: c.action, rules: &objects.Rules{}, earlier: []earlierManifest{{Revision: c.latest, objects: []*manifest.Object{live}, began: began}},
		}
		op.earlier[0].FoundInPlace = c.listed
		if c.older {
			live.SetCreationTimestamp(metav1.NewTime(began.Add(-time.Second)))
		}
		if c.seen {
			op.takenOver.Insert("1")
		}
		if c.deployed {
			op.rules.Previous.Add(objects.Revision{Objects: []*manifest.Object{live}, DeployedAt: began})
		}
		assert.Equal(t, c.spared, op.newDeleter(c.purpose, nil, nil).wasTakenOver(live.ID(), live), name)
	}
}

func TestWhatWasFoundInPlaceIsPassedOnThroughFailedAttempts(t *testing.T) {
	after := func(status storage.Status, listed string) []earlierManifest {
		return []earlierManifest{{Revision: storage.Revision{Status: status, Labels: storage.Labels{FoundInPlace: listed}}}}
	}
	var many []string
	for i := range 201 {
		many = append(many, strconv.Itoa(i))
	}
	for name, c := range map[string]struct {
		earlier []earlierManifest
		found   []string
		want    string
	}{
		"a first install":              {want: "[]"},
		"one that finds an object":     {found: []string{"a"}, want: `["a"]`},
		"a retry":                      {earlier: after(storage.Failed, `["b"]`), want: `["b"]`},
		"a retry that finds another":   {earlier: after(storage.Failed, `["b"]`), found: []string{"a"}, want: `["a","b"]`},
		"a retry of another's attempt": {earlier: after(storage.Failed, ""), found: []string{"a"}},
		"a success starts afresh":      {earlier: after(storage.Deployed, `["b"]`), want: "[]"},
		"too many to list":             {found: many},
	} {
		assert.Equal(t, c.want, listFoundInPlace(sets.New(c.found...), c.earlier), name)
	}
}
