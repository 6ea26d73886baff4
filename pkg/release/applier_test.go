package release

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

var applying = types.NamespacedName{Namespace: "shop", Name: "web"}

// fakeWriter holds live objects by name. An object's name says how the API server treats it.
type fakeWriter struct {
	live   map[string]*unstructured.Unstructured
	writes []string
}

func (w *fakeWriter) get(_ context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	return w.live[o.GetName()], nil
}

func (w *fakeWriter) write(verb string, o *manifest.Object) (*unstructured.Unstructured, error) {
	w.writes = append(w.writes, verb+" "+o.GetName())
	switch o.GetName() {
	case "refused":
		return nil, errors.New("denied")
	case "unanswered":
		return nil, cluster.Unanswered(errors.New("EOF"))
	}
	w.live[o.GetName()] = ownedBy(applying, o)
	return w.live[o.GetName()], nil
}

func (w *fakeWriter) create(_ context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	if w.live[o.GetName()] != nil {
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{}, o.GetName())
	}
	return w.write("create", o)
}

func (w *fakeWriter) update(_ context.Context, o *manifest.Object, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return w.write("update", o)
}

func (w *fakeWriter) awaitGone(_ context.Context, o *manifest.Object, _ types.UID) error {
	w.writes = append(w.writes, "await "+o.GetName())
	delete(w.live, o.GetName())
	return nil
}

func (w *fakeWriter) conflict(conflict *objects.ConflictError) error { return conflict }

func named(name string) *manifest.Object {
	kind := manifest.Secret
	if name == "webhook" {
		kind = manifest.WebhookKinds.UnsortedList()[0]
	}
	return manifest.Named(cluster.NewResource(kind.WithVersion("v1"), "things", true), "shop", name)
}

func ownedBy(release types.NamespacedName, o *manifest.Object) *unstructured.Unstructured {
	live := o.DeepCopy()
	manifest.Mark(live, release)
	return live
}

func TestApplier(t *testing.T) {
	for name, test := range map[string]struct {
		manifest, believedAbsent string
		skipsOthers              bool
		writes, err              string
	}{
		"in the manifest's order":                   {manifest: "new ours", writes: "create new, update ours"},
		"nothing if one is another's":               {manifest: "new theirs", err: "belongs to release shop/other"},
		"a rollback leaves another's":               {manifest: "theirs ours", skipsOthers: true, writes: "update ours"},
		"on past a refusal":                         {manifest: "refused new", writes: "create refused, create new", err: "denied"},
		"not on past an outage":                     {manifest: "unanswered new", writes: "create unanswered", err: "EOF"},
		"deletions and new webhooks come last":      {manifest: "webhook ending new", writes: "create new, await ending, create ending, create webhook"},
		"the later of two forms wins":               {manifest: "new new", writes: "create new, update new"},
		"its own that has appeared is updated":      {manifest: "ours", believedAbsent: "ours", writes: "update ours"},
		"another's that has appeared is left alone": {manifest: "theirs new", believedAbsent: "theirs", err: "belongs to release shop/other"},
	} {
		writer := &fakeWriter{live: map[string]*unstructured.Unstructured{
			"ours": ownedBy(applying, named("ours")), "ending": ownedBy(applying, named("ending")),
			"theirs": ownedBy(types.NamespacedName{Namespace: "shop", Name: "other"}, named("theirs")),
		}}
		writer.live["ending"].SetDeletionTimestamp(new(metav1.Now()))
		var wanted []*manifest.Object
		for word := range strings.FieldsSeq(test.manifest) {
			wanted = append(wanted, named(word))
		}
		conflictOver := func(_ context.Context, id manifest.ID, live metav1.Object) (*objects.ConflictError, error) {
			return (&objects.Rules{Release: applying}).Conflict(id, live), nil
		}
		a := applier{writer: writer, conflictOver: conflictOver, absent: sets.New(named(test.believedAbsent).ID()), skipsOthers: test.skipsOthers}
		_, err := a.apply(t.Context(), wanted)
		require.Equal(t, test.writes, strings.Join(writer.writes, ", "), name)
		if test.err == "" {
			require.NoError(t, err, name)
		} else {
			require.ErrorContains(t, err, test.err, name)
		}
	}
}
