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

var attemptsBegan = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// loginSecret has the UID 1, and is as old as the attempts.
func loginSecret() *manifest.Object {
	login := manifest.Named(cluster.NewResource(manifest.Secret.WithVersion("v1"), "secrets", true), "shop", "login")
	login.SetUID("1")
	login.SetCreationTimestamp(metav1.NewTime(attemptsBegan))
	return login
}

// These are lists of new objects with the key of loginSecret, which is a stored format.
const (
	loginMade     = `{"60260063405a29a4":"1"}`
	loginReplaced = `{"60260063405a29a4":"0"}`
	loginNotMade  = `{"60260063405a29a4":""}`
)

func failedWith(listed string) storage.Revision {
	return storage.Revision{Status: storage.Failed, Labels: storage.Labels{NewObjects: listed}}
}

func deployedWith(test storage.TestState, listed string) storage.Revision {
	return storage.Revision{Status: storage.Deployed, Labels: storage.Labels{Test: test, NewObjects: listed}}
}

// operationAfter follows revisions, given newest first, that all have loginSecret.
func operationAfter(action model.Action, revisions ...storage.Revision) *operation {
	op := &operation{
		target: &target{def: &model.Def{}, created: sets.New[types.UID](), takenOver: sets.New[types.UID]()},
		action: action, rules: &objects.Rules{},
	}
	for _, each := range revisions {
		stated := objects.Revision{Objects: []*manifest.Object{loginSecret()}}
		if each.Succeeded() {
			stated.DeployedAt = attemptsBegan
		}
		op.rules.Previous.Add(stated)
		op.earlier = append(op.earlier, earlierManifest{Revision: each, objects: stated.Objects, began: attemptsBegan})
	}
	op.newObjects = newObjectsOf(op.earlier)
	return op
}

func TestWhatFailedAttemptsDidNotMakeIsSpared(t *testing.T) {
	type revisions = []storage.Revision
	unlisted, good := revisions{failedWith("")}, deployedWith(storage.TestPassed, "")
	for name, c := range map[string]struct {
		action                 model.Action
		purpose                objects.Purpose
		earlier                revisions
		older, seen            bool
		moves, deleted, spared bool
	}{
		"made by the upgrade":                 {action: model.Rollback, earlier: revisions{failedWith(loginMade)}},
		"found by the upgrade":                {action: model.Rollback, earlier: revisions{failedWith(loginNotMade)}, spared: true},
		"in the place of one that it made":    {action: model.Rollback, earlier: revisions{failedWith(loginReplaced)}, spared: true},
		"made by a forgotten attempt":         {action: model.Uninstall, purpose: objects.CleanUp, earlier: revisions{failedWith("{}")}, older: true},
		"another was found in place":          {action: model.Rollback, earlier: revisions{failedWith(`{"d203214bb20644eb":""}`)}, older: true},
		"its upgrade's tests failed":          {action: model.Rollback, earlier: revisions{deployedWith(storage.TestFailed, loginNotMade)}, spared: true},
		"its upgrade's tests are due":         {action: model.Upgrade, earlier: revisions{deployedWith(storage.TestDue, loginNotMade)}, spared: true},
		"its upgrade's tests failed again":    {action: model.Upgrade, earlier: revisions{deployedWith(storage.TestFailedAgain, loginNotMade)}, spared: true},
		"its upgrade's tests passed":          {action: model.Rollback, earlier: revisions{deployedWith(storage.TestPassed, loginNotMade)}},
		"dropped after a failed attempt":      {action: model.Upgrade, earlier: revisions{failedWith(loginNotMade)}, spared: true},
		"listed before another's attempt":     {action: model.Upgrade, earlier: revisions{failedWith(""), failedWith(loginNotMade)}, spared: true},
		"a remediation uninstalls":            {action: model.Uninstall, purpose: objects.Uninstall, earlier: revisions{failedWith(loginNotMade)}, spared: true},
		"the release moves":                   {action: model.Uninstall, purpose: objects.Uninstall, earlier: revisions{failedWith(loginNotMade)}, moves: true, spared: true},
		"the HelmRelease is deleted":          {action: model.Uninstall, purpose: objects.Uninstall, earlier: revisions{failedWith(loginNotMade)}, seen: true, deleted: true},
		"no list: made by the install":        {action: model.Uninstall, purpose: objects.CleanUp, earlier: unlisted},
		"no list: older than the install":     {action: model.Uninstall, purpose: objects.CleanUp, earlier: unlisted, older: true, spared: true},
		"no list: older, and deployed":        {action: model.Uninstall, purpose: objects.CleanUp, earlier: revisions{good}, older: true, spared: true},
		"no list: taken in the same second":   {action: model.Uninstall, purpose: objects.CleanUp, earlier: unlisted, seen: true, spared: true},
		"no list: made by the upgrade":        {action: model.Rollback, earlier: unlisted},
		"no list: older than the upgrade":     {action: model.Rollback, earlier: unlisted, older: true, spared: true},
		"no list: older, and tests failed":    {action: model.Rollback, earlier: revisions{deployedWith(storage.TestFailed, "")}, older: true, spared: true},
		"no list: older, and then dropped":    {action: model.Upgrade, earlier: unlisted, older: true, spared: true},
		"no list: in service since":           {action: model.Rollback, earlier: revisions{failedWith(""), good}, older: true},
		"no list: in service, and dropped":    {action: model.Upgrade, earlier: revisions{good}, older: true, seen: true},
		"no list: in service, and remediated": {action: model.Uninstall, purpose: objects.Uninstall, earlier: revisions{failedWith(""), good}, older: true},
	} {
		op, live := operationAfter(c.action, c.earlier...), loginSecret()
		op.isUnwanted, op.def.Deleting = c.moves || c.deleted, c.deleted
		if c.older {
			live.SetCreationTimestamp(metav1.NewTime(attemptsBegan.Add(-time.Second)))
		}
		if c.seen {
			op.takenOver.Insert("1")
		}
		assert.Equal(t, c.spared, op.newDeleter(c.purpose, nil, nil).wasTakenOver(live.ID(), live), name)
	}
}

func TestRecordSaysWhichObjectsAttemptsHaveMade(t *testing.T) {
	type revisions = []storage.Revision
	for name, c := range map[string]struct {
		earlier         revisions
		exists, dropped bool
		// created is the writer's entry for the object, if it has one.
		created        *types.UID
		pending, final string
	}{
		"it is created":                     {created: new(types.UID("1")), pending: "{}", final: loginMade},
		"the create gets no answer":         {created: new(types.UID("")), pending: "{}", final: "{}"},
		"the attempt fails before that":     {pending: "{}", final: loginNotMade},
		"it is found in place":              {exists: true, pending: loginNotMade, final: loginNotMade},
		"an earlier attempt made it":        {earlier: revisions{failedWith(loginMade)}, exists: true, pending: "{}", final: loginMade},
		"a killed attempt may have":         {earlier: revisions{failedWith("{}")}, exists: true, pending: "{}", final: loginMade},
		"it has appeared since":             {earlier: revisions{failedWith(loginNotMade)}, exists: true, pending: loginNotMade, final: loginNotMade},
		"it has been replaced since":        {earlier: revisions{failedWith(loginReplaced)}, exists: true, pending: loginNotMade, final: loginNotMade},
		"it was found, and has gone":        {earlier: revisions{failedWith(loginNotMade)}, created: new(types.UID("1")), pending: "{}", final: loginMade},
		"this attempt does not want it":     {earlier: revisions{failedWith(loginNotMade)}, dropped: true, pending: loginNotMade, final: loginNotMade},
		"an untested revision has found it": {earlier: revisions{deployedWith(storage.TestDue, loginNotMade)}, exists: true, pending: loginNotMade, final: loginNotMade},
		"a good revision has it":            {earlier: revisions{deployedWith(storage.TestPassed, loginNotMade)}, exists: true, pending: "{}", final: "{}"},
	} {
		login := loginSecret()
		x := &liveExecutor{
			attempt: &attempt{op: operationAfter(model.Upgrade, c.earlier...)}, writer: &writer{created: map[manifest.ID]types.UID{}},
			foundInPlace: sets.New[manifest.ID](), madeBefore: map[manifest.ID]types.UID{},
		}
		if !c.dropped {
			x.attempt.objects = []*manifest.Object{login}
			if c.exists {
				x.noteIfNew(login, login.Unstructured)
			} else {
				x.noteIfNew(login, nil)
			}
		}
		assert.Equal(t, c.pending, x.pendingNewObjects().Encode(), name)
		if c.created != nil {
			x.writer.created[login.ID()] = *c.created
		}
		assert.Equal(t, c.final, x.finalNewObjects(), name)
	}
}

func TestListOfTooManyNewObjectsIsUnknown(t *testing.T) {
	for count, wantKnown := range map[int]bool{1100: true, 1200: false} {
		listed := storage.NewObjects{}
		for i := range count {
			listed[storage.KeyOf(manifest.ID{Name: strconv.Itoa(i)})] = "0b9c4c52-6f0e-4f6b-9a57-0d8f1c6e2a41"
		}
		_, isKnown := storage.DecodeNewObjects(listed.Encode())
		assert.Equal(t, wantKnown, isKnown, count)
	}
}
