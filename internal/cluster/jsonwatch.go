package cluster

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// JSONWatcher is a ListWatcher of a custom resource whose watch is cheap. client-go passes over
// each event about ten times to find out its type, which here is known beforehand.
type JSONWatcher[L runtime.Object] struct {
	// ListWatcher makes the listings.
	ListWatcher[L]
	Client              rest.Interface
	Namespace, Resource string
	// Decode reads one object. That of a bookmark has little but its resourceVersion.
	Decode func([]byte) (runtime.Object, error)
}

// Watch opens a watch.
func (w JSONWatcher[L]) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	body, err := w.Client.Get().NamespaceIfScoped(w.Namespace, w.Namespace != "").Resource(w.Resource).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Stream(ctx)
	if err != nil {
		return nil, err
	}
	events := &eventDecoder{body: body, stream: json.NewDecoder(body), decode: w.Decode}
	return watch.NewStreamWatcher(events, apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")), nil
}

type eventDecoder struct {
	body   io.Closer
	stream *json.Decoder
	decode func([]byte) (runtime.Object, error)
}

func (d *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := d.stream.Decode(&event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		status := &metav1.Status{}
		return event.Type, status, json.Unmarshal(event.Object, status)
	}
	object, err := d.decode(event.Object)
	return event.Type, object, err
}

func (d *eventDecoder) Close() { _ = d.body.Close() } // The watch is over either way.
