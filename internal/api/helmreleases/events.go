package helmreleases

import (
	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
)

// eventsRemembered bounds the recent Events that a repeat is merged into.
const eventsRemembered = 256

// StartRecorder starts to send Events in the name of a component.
func (s *Store[T, L]) StartRecorder(component string) (_ record.EventRecorder, stop func()) {
	events := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{LRUCacheSize: eventsRemembered, SpamKeyFunc: spamKey}))
	events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: s.Clients.Core.CoreV1().Events("")})
	return events.NewRecorder(s.Kind.Scheme, corev1.EventSource{Component: component}), events.Shutdown
}

// spamKey gives each reason of a HelmRelease's Events a rate limit of its own. Otherwise
// a run of failures would silence the one warning that data was kept or restored.
func spamKey(event *corev1.Event) string { return string(event.InvolvedObject.UID) + event.Reason }
