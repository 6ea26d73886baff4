package objects

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

var (
	ours       = types.NamespacedName{Namespace: "shop", Name: "web"}
	deployedAt = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

func stated(kind schema.GroupKind) *manifest.Object {
	return manifest.Named(cluster.NewResource(kind.WithVersion("v1"), "things", true), "shop", "x")
}

func hookFor(kind schema.GroupKind, event hooks.Event, policies ...hooks.DeletePolicy) *hooks.Hook {
	return &hooks.Hook{
		Name: "x", Kind: kind.Kind, Manifest: "---\n" + string(manifest.EncodeJSON(stated(kind).Object)), Events: []hooks.Event{event}, DeletePolicies: policies,
		LastRun: hooks.Execution{Phase: hooks.Succeeded, CompletedAt: hooks.Time{Time: deployedAt}},
	}
}

// liveObject reads an object from words that say which marks it has. Without any, Helm wrote it before the deployment.
func liveObject(kind schema.GroupKind, words string) *manifest.Object {
	o := stated(kind)
	o.SetCreationTimestamp(metav1.NewTime(deployedAt.Add(-time.Minute)))
	annotations := map[string][2]string{
		"keep": {manifest.ResourcePolicyAnnotation, " Keep "}, "hook": {manifest.HookAnnotation, "pre-install"}, "from-crds": {manifest.FromCRDsFolderAnnotation, "true"},
		"our-hook": {manifest.HookOwnerAnnotation, "shop/web"}, "their-hook": {manifest.HookOwnerAnnotation, "shop/other"},
	}
	for word := range strings.FieldsSeq(words) {
		switch word {
		case "ours":
			manifest.Mark(o, ours)
		case "theirs":
			manifest.Mark(o, types.NamespacedName{Namespace: "shop", Name: "other"})
		case "new":
			o.SetCreationTimestamp(metav1.NewTime(deployedAt.Add(time.Minute)))
		case "by-kubectl":
			o.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "kubectl"}})
		default:
			manifest.Annotate(o, map[string]string{annotations[word][0]: annotations[word][1]})
		}
	}
	return o
}

// rulesAfter returns the Rules of a release that had the object in the way that the word says.
func rulesAfter(kind schema.GroupKind, history string) *Rules {
	rules := &Rules{Release: ours}
	object, hook := []*manifest.Object{stated(kind)}, []*hooks.Hook{hookFor(kind, hooks.PreInstall)}
	rules.Previous.Add(map[string]Revision{
		"deployed": {Objects: object, DeployedAt: deployedAt}, "failed": {Objects: object, IsOwnAttempt: true},
		"deployed hook": {Hooks: hook, DeployedAt: deployedAt}, "failed hook": {Hooks: hook, IsOwnAttempt: true},
	}[history])
	return rules
}

func TestWhoseAnObjectIs(t *testing.T) {
	for _, test := range []struct {
		kind                 schema.GroupKind
		history, live        string
		mayChange, mayDelete bool
	}{
		{manifest.Secret, "", "ours", true, true},
		{manifest.Secret, "deployed", "theirs", false, false},
		{manifest.Secret, "", "", false, false},
		{manifest.Secret, "deployed", "", true, true},
		{manifest.Secret, "failed", "", false, false},
		{manifest.Secret, "deployed", "by-kubectl", true, false},
		{manifest.Secret, "deployed", "their-hook", false, false},
		{manifest.Secret, "", "our-hook", true, true},
		{manifest.Secret, "deployed hook", "hook new", true, true},
		{manifest.Secret, "deployed hook", "", true, true},
		{manifest.Secret, "deployed hook", "new", false, false},
		{manifest.Secret, "deployed hook", "hook theirs", false, false},
		{manifest.Secret, "failed hook", "hook", false, false},
		{manifest.CRD, "deployed", "", true, true},
		{manifest.CRD, "deployed", "new", false, false},
	} {
		rules, live := rulesAfter(test.kind, test.history), liveObject(test.kind, test.live)
		require.Equal(t, test.mayChange, rules.Conflict(live.ID(), live) == nil, "%+v", test)
		require.Equal(t, test.mayDelete, rules.MadeInAnyWay(live.ID(), live), "%+v", test)
	}
}

func TestWhatAnActionMayDelete(t *testing.T) {
	for _, test := range []struct {
		kind schema.GroupKind
		live string
		// nextHook is the event of a hook of that name in the new revision, if it has one.
		nextHook                  hooks.Event
		prune, cleanUp, uninstall bool
	}{
		{manifest.Secret, "ours", "", true, true, true},
		{manifest.Secret, "ours keep", "", false, false, false},
		{manifest.Secret, "theirs", "", false, false, false},
		{manifest.Secret, "by-kubectl", "", false, false, false},
		{manifest.CRD, "ours", "", false, false, true},
		{manifest.CRD, "ours from-crds", "", false, false, false},
		{manifest.Namespace, "ours", "", true, false, true},
		{manifest.Secret, "our-hook", hooks.PreUpgrade, false, true, true},
		{manifest.Secret, "ours", hooks.PreInstall, true, true, true},
		{manifest.Claim, "ours", hooks.PreInstall, false, true, true},
		{manifest.Claim, "ours", hooks.PostUpgrade, true, true, true},
	} {
		deletion := Deletion{Rules: rulesAfter(test.kind, "deployed"), Events: []hooks.Event{hooks.PreUpgrade, hooks.PostUpgrade}}
		if test.nextHook != "" {
			deletion.Hooks = []*hooks.Hook{hookFor(test.kind, test.nextHook)}
		}
		live := liveObject(test.kind, test.live)
		for purpose, want := range map[Purpose]bool{Prune: test.prune, CleanUp: test.cleanUp, Uninstall: test.uninstall} {
			deletion.Purpose = purpose
			require.Equal(t, want, deletion.Allows(live.ID(), live), "%+v, purpose %d", test, purpose)
		}
	}
}

func TestWhatAHookMayReplace(t *testing.T) {
	for _, test := range []struct {
		kind     schema.GroupKind
		live     string
		conflict bool
	}{
		{manifest.Secret, "hook", false}, {manifest.Secret, "their-hook", false},
		{manifest.Secret, "", true}, {manifest.Secret, "hook theirs", true}, {manifest.Claim, "hook", true},
	} {
		live := liveObject(test.kind, test.live)
		require.Equal(t, test.conflict, rulesAfter(test.kind, "").HookConflict(live.ID(), live) != nil, "%+v", test)
	}
}

func TestNoMarksOrHistoryGiveAwayAnotherReleasesObject(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	kinds := []schema.GroupKind{manifest.Secret, manifest.Claim, manifest.CRD, manifest.Namespace, manifest.Job}
	histories := []string{"", "deployed", "failed", "deployed hook", "failed hook"}
	for range 2000 {
		words := "theirs"
		for _, word := range []string{"keep", "hook", "our-hook", "new", "by-kubectl", "from-crds"} {
			if random.IntN(2) == 0 {
				words += " " + word
			}
		}
		kind := kinds[random.IntN(len(kinds))]
		rules, live := rulesAfter(kind, histories[random.IntN(len(histories))]), liveObject(kind, words)
		rules.BoundCRDs = []string{"x"}
		require.NotNil(t, rules.Conflict(live.ID(), live), words)
		require.NotNil(t, rules.HookConflict(live.ID(), live), words)
		require.False(t, rules.MadeInAnyWay(live.ID(), live), words)
		require.False(t, Deletion{Rules: rules, Purpose: Purpose(random.IntN(3))}.Allows(live.ID(), live), words)
	}
}

func TestDroppedObjectsGoInReverseAndNamespacesLast(t *testing.T) {
	var previous Previous
	previous.Add(Revision{Objects: []*manifest.Object{stated(manifest.Secret), stated(manifest.Namespace), stated(manifest.Claim), stated(manifest.Job)}})
	require.Equal(t, "Job shop/x, Secret shop/x, Namespace shop/x", manifest.Names(previous.DroppedBy([]*manifest.Object{stated(manifest.Claim)})))
}
