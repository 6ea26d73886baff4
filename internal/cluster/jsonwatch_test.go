package cluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

func TestJSONWatcherSeesWhatTheLibraryDoes(t *testing.T) {
	asked := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.String()
		w.Header().Set("Content-Type", "application/json")
		for i, kind := range []watch.EventType{watch.Added, watch.Bookmark, watch.Deleted} {
			_, _ = fmt.Fprintf(w, `{"type": %q, "object": {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"resourceVersion": "%d"}}}`+"\n", kind, i)
		}
		_, _ = fmt.Fprintln(w, `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}}`)
	}))
	defer server.Close()
	clients, err := NewClients(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	resource := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}
	client, err := clients.Unstructured(resource.GroupVersion())
	require.NoError(t, err)
	eventsOf := func(from ListWatcher[*unstructured.UnstructuredList]) (events []watch.Event) {
		watcher, err := from.Watch(t.Context(), metav1.ListOptions{ResourceVersion: "7", LabelSelector: "a=b", AllowWatchBookmarks: true})
		require.NoError(t, err)
		for event := range watcher.ResultChan() {
			events = append(events, event)
		}
		return events
	}
	for _, namespace := range []string{"", "team"} {
		want := eventsOf(clients.Dynamic.Resource(resource).Namespace(namespace))
		got := eventsOf(JSONWatcher[*unstructured.UnstructuredList]{Client: client, Namespace: namespace, Resource: resource.Resource, Decode: func(data []byte) (runtime.Object, error) {
			object := &unstructured.Unstructured{}
			return object, object.UnmarshalJSON(data)
		}})
		wantURL, gotURL := <-asked, <-asked
		assert.Equal(t, wantURL, gotURL)
		require.Len(t, got, 4)
		assert.Equal(t, want[:3], got[:3])
		assert.True(t, apierrors.IsResourceExpired(apierrors.FromObject(got[3].Object)))
	}
}
