package release

import (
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

func TestMethodAfter(t *testing.T) {
	const auto, client, server = model.ApplyAsBefore, model.ClientSideApply, model.ServerSideApply
	for _, c := range []struct {
		options      model.Apply
		before, want model.ApplyMethod
	}{
		{model.Apply{Method: auto}, server, server},
		{model.Apply{Method: auto}, client, client},
		{model.Apply{Method: auto}, "", client},
		{model.Apply{Method: auto, Force: true}, server, client},
		{model.Apply{Method: auto, Force: true, MethodOutranksForce: true}, server, server},
		{model.Apply{Method: server, Force: true, MethodOutranksForce: true}, "", server},
		{model.Apply{Method: client}, server, client},
	} {
		assert.Equal(t, c.want, methodAfter(c.options, c.before), "%+v", c)
	}
}

func TestWhatIsAMove(t *testing.T) {
	wanted := model.ReleaseID{Namespace: "records", Name: "web"}
	for name, c := range map[string]struct {
		installed        model.ReleaseID
		namespace, chart string
		moves            bool
	}{
		"nothing installed":       {chart: "other"},
		"in place":                {wanted, "shop", "hello", false},
		"another name":            {model.ReleaseID{Namespace: "records", Name: "old"}, "shop", "hello", true},
		"records elsewhere":       {model.ReleaseID{Namespace: "shop", Name: "web"}, "shop", "hello", true},
		"objects elsewhere":       {wanted, "old", "hello", true},
		"another chart":           {wanted, "shop", "other", true},
		"any chart is an upgrade": {wanted, "shop", "", false},
	} {
		def := &model.Def{Release: wanted, TargetNamespace: "shop", Installed: c.installed, InstalledNamespace: c.namespace, InstalledChart: c.chart}
		assert.Equal(t, c.moves, Request{Def: def, ChartName: "hello"}.Moves(), name)
	}
}

func TestUndoingAnAttemptSparesWhatItTookOver(t *testing.T) {
	began := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		action                       model.Action
		purpose                      objects.Purpose
		older, seen, deployed, never bool
		spared, allNew               bool
	}{
		"made by the install":           {action: model.Uninstall, purpose: objects.CleanUp},
		"older than the install":        {action: model.Uninstall, purpose: objects.CleanUp, older: true, spared: true},
		"older, and its tests failed":   {action: model.Uninstall, purpose: objects.CleanUp, older: true, deployed: true, spared: true},
		"taken within the same second":  {action: model.Uninstall, purpose: objects.CleanUp, seen: true, spared: true},
		"older than the upgrade":        {action: model.Rollback, older: true, spared: true},
		"made by the upgrade":           {action: model.Rollback},
		"made by a forgotten attempt":   {action: model.Uninstall, purpose: objects.CleanUp, older: true, allNew: true},
		"in service since":              {action: model.Rollback, older: true, deployed: true},
		"the Def takes nothing over":    {action: model.Rollback, older: true, never: true},
		"dropped by the chart":          {action: model.Upgrade, older: true, seen: true},
		"the release is no more wanted": {action: model.Uninstall, purpose: objects.Uninstall, older: true, seen: true},
	} {
		live := manifest.Named(cluster.NewResource(manifest.Secret.WithVersion("v1"), "secrets", true), "shop", "login")
		live.SetUID("1")
		live.SetCreationTimestamp(metav1.NewTime(began))
		op := &operation{
			target: &target{def: &model.Def{Install: model.ActionOptions{TakeOwnership: !c.never}}, takenOver: sets.New[types.UID]()},
			action: c.action, rules: &objects.Rules{}, earlier: []earlierManifest{{objects: []*manifest.Object{live}, began: began}},
		}
		op.earlier[0].AllNew = c.allNew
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

func TestAllNewHoldsOnlyThroughAttemptsThatFoundNothing(t *testing.T) {
	login := []*manifest.Object{manifest.Named(cluster.NewResource(manifest.Secret.WithVersion("v1"), "secrets", true), "shop", "login")}
	before := func(status storage.Status, allNew bool, made []*manifest.Object) []earlierManifest {
		return []earlierManifest{{Revision: storage.Revision{Status: status, Labels: storage.Labels{AllNew: allNew}}, objects: made}}
	}
	for name, c := range map[string]struct {
		earlier        []earlierManifest
		absent, allNew bool
	}{
		"a first install":                  {absent: true, allNew: true},
		"one that finds it in place":       {},
		"a retry finds what it has made":   {earlier: before(storage.Failed, true, login), allNew: true},
		"a retry finds something else":     {earlier: before(storage.Failed, true, nil)},
		"a retry of one that took it over": {earlier: before(storage.Failed, false, login)},
		"a success starts afresh":          {earlier: before(storage.Deployed, false, nil), absent: true, allNew: true},
	} {
		previous, absent := &objects.Previous{}, sets.New[manifest.ID]()
		for _, each := range c.earlier {
			previous.Add(objects.Revision{Objects: each.objects, IsOwnAttempt: true})
		}
		if c.absent {
			absent.Insert(login[0].ID())
		}
		assert.Equal(t, c.allNew, isAllNew(login, absent, previous, c.earlier), name)
	}
}
