package objectcache

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
)

// answers lets a test decide what reaches a copy while a read is on its way.
type answers struct {
	dynamic.ResourceInterface
	get func() *unstructured.Unstructured
}

func (a answers) Get(context.Context, string, metav1.GetOptions, ...string) (*unstructured.Unstructured, error) {
	return a.get(), nil
}

func at(resourceVersion, data string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"data": data, "metadata": map[string]any{"name": "web", "resourceVersion": resourceVersion}}}
}

func newCopy(t *testing.T, get func() *unstructured.Unstructured) *Copy {
	c := &Copy{name: types.NamespacedName{Name: "web"}, api: answers{get: get}, keep: encodeEssence, onChange: func() {}}
	c.stream = &stream{set: &Set{}, copies: map[types.NamespacedName]sets.Set[*Copy]{c.name: sets.New(c)}}
	require.NoError(t, c.stream.Replace(nil, "1"))
	return c
}

func cached(c *Copy) string {
	body, _ := c.Cached()
	return string(body)
}

func TestOlderListingOrEventDoesNotUndoARead(t *testing.T) {
	c := newCopy(t, func() *unstructured.Unstructured { return at("20", "edited") })
	_, err := c.Read(t.Context())
	require.NoError(t, err)
	require.NoError(t, c.stream.Replace([]any{at("10", "as deployed")}, "11"))
	require.NoError(t, c.stream.Update(at("12", "in between")))
	require.Contains(t, cached(c), "edited")
	require.NoError(t, c.stream.Update(at("21", "repaired")))
	require.Contains(t, cached(c), "repaired")
}

func TestReadDoesNotUndoADeletionThatOvertookIt(t *testing.T) {
	var c *Copy
	c = newCopy(t, func() *unstructured.Unstructured {
		require.NoError(t, c.stream.Delete(at("11", "as deployed")))
		return at("10", "as deployed")
	})
	_, version := c.Cached()
	_, err := c.Read(t.Context())
	require.NoError(t, err)
	body, later := c.Cached()
	require.Nil(t, body)
	require.NotEqual(t, version, later, "the pass that read it has to look again")
}

func TestCopyIsNotUsedWhileItIsBeingReplaced(t *testing.T) {
	c := newCopy(t, nil)
	require.NoError(t, c.stream.Update(at("50", "as deployed")))
	_, before := c.Cached()

	c.stream.Interrupted("50")
	body, during := c.Cached()
	require.Nil(t, body)
	require.NotEqual(t, before, during)

	require.NoError(t, c.stream.Replace([]any{at("7", "restored")}, "9"))
	require.Contains(t, cached(c), "restored")
}
