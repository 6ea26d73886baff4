package objectcache

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// Copy is the cached form of one object: its Essence, or whatever else its follower keeps of it.
type Copy struct {
	name     types.NamespacedName
	api      dynamic.ResourceInterface
	onChange func()
	// keep returns the body for an object that exists.
	keep   func(*unstructured.Unstructured) []byte
	stream *stream

	// body is JSON, which takes a fraction of a decoded tree's memory. It is nil
	// if the object is absent or unknown.
	body []byte
	// asOf is the resourceVersion at which body held. The watch and Read race, and
	// whichever brings an older state is ignored.
	asOf string
	// changes is the number that Cached returns.
	changes int
}

// Essence returns an object without what the API server and controllers write
// to it all the time. It shares the rest with the object.
func Essence(object *unstructured.Unstructured) map[string]any {
	essence := maps.Clone(object.Object)
	delete(essence, "status")
	if metadata, ok := essence["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		for _, field := range []string{"managedFields", "resourceVersion", "generation", "creationTimestamp"} {
			delete(metadata, field)
		}
		essence["metadata"] = metadata
	}
	return essence
}

func encodeEssence(object *unstructured.Unstructured) []byte {
	body, _ := json.Marshal(Essence(object)) // It was decoded from JSON.
	return body
}

// see records an event of the watch. object is nil if there is none at that version.
func (c *Copy) see(object *unstructured.Unstructured, resourceVersion string) {
	if cluster.Older(resourceVersion, c.asOf) {
		return
	}
	c.asOf = resourceVersion
	// A deletion always counts as a change. The body may be nil only because it is not known
	// yet, while a Read that still found the object is about to return it.
	var body []byte
	if object != nil {
		body = c.keep(object)
	}
	if body == nil || !bytes.Equal(body, c.body) {
		c.body = body
		c.changes++
		c.onChange()
	}
}

// Cached returns the copy as JSON, or nil, and a number that changes when it does.
// While the watch is down the copy may be stale, so it is nil, with a new number each time.
func (c *Copy) Cached() (body []byte, version int) {
	c.stream.set.mu.Lock()
	defer c.stream.set.mu.Unlock()
	if !c.stream.current {
		c.changes++
		return nil, c.changes
	}
	return c.body, c.changes
}

// Read asks the API server for the whole object. It is nil if there is none.
func (c *Copy) Read(ctx context.Context) (*unstructured.Unstructured, error) {
	c.stream.set.mu.Lock()
	before := c.asOf
	c.stream.set.mu.Unlock()
	object, err := c.api.Get(ctx, c.name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		object = nil
	} else if err != nil {
		return nil, err
	}
	c.stream.set.mu.Lock()
	defer c.stream.set.mu.Unlock()
	switch {
	case object != nil && !cluster.Older(object.GetResourceVersion(), c.asOf):
		c.body, c.asOf = c.keep(object), object.GetResourceVersion()
	case object == nil && c.asOf == before:
		// "Not found" has no version, so an event that came meanwhile may be the newer.
		c.body = nil
	}
	return object, nil
}

// Close stops following. The last copy of a watch ends it.
func (c *Copy) Close() {
	st := c.stream
	st.set.mu.Lock()
	defer st.set.mu.Unlock()
	if st.copies[c.name].Delete(c).Len() == 0 {
		delete(st.copies, c.name)
	}
	if len(st.copies) == 0 && st.set.streams[st.scope] == st {
		st.stop()
		delete(st.set.streams, st.scope)
	}
}
