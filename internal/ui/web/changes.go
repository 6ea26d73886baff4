package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/view"
)

const (
	// betweenEvents gathers a burst of changes into one event.
	betweenEvents = 500 * time.Millisecond
	// keepAlive is shorter than the time for which proxies put up with silence. assets/live.js counts on it.
	keepAlive = 15 * time.Second
)

// changeEvent tells the script of a browser that the fleet has changed. It is made from
// the user's Snapshots, and so names nothing that the user may not list.
type changeEvent struct {
	// Version is that of the Snapshot, and Previous that of the event before, if there was one.
	Version  string `json:"version"`
	Previous string `json:"previous,omitempty"`
	// Changed has the paths of the HelmReleases that differ between those two, and Gone those that only the earlier has.
	Changed []string `json:"changed"`
	Gone    []string `json:"gone,omitempty"`
	// Plans has the id of each plan that waits for approval, by the path of its HelmRelease.
	Plans       map[string]string `json:"plans"`
	Interrupted bool              `json:"interrupted"`
}

// changeBetween takes a nil before for the first event of a stream.
func changeBetween(before, after *view.Snapshot) changeEvent {
	event := changeEvent{Version: after.Version, Changed: []string{}, Plans: map[string]string{}, Interrupted: after.Interrupted}
	for _, hr := range waitingPlans(after) {
		event.Plans[pathOf(hr)] = hr.Reported.Plan.ID
	}
	if before == nil {
		return event
	}
	event.Previous = before.Version
	// A HelmRelease that has not changed is the same pointer in both.
	changed, earlier, present := sets.New[string](), sets.New(before.HelmReleases...), sets.New(after.HelmReleases...)
	for hr := range earlier.SymmetricDifference(present) {
		changed.Insert(pathOf(hr))
	}
	event.Changed = sets.List(changed)
	for hr := range present.Difference(earlier) {
		changed.Delete(pathOf(hr))
	}
	event.Gone = sets.List(changed)
	return event
}

// streamChanges sends server-sent events until the session ends. While nothing changes it asks the API server nothing.
func (s *server) streamChanges(w http.ResponseWriter, r *request) error {
	// A tab of an earlier session has the browser's present cookie, which may be another person's.
	if asking := r.URL.Query().Get("session"); asking != "" && asking != r.session.tag() {
		return errSignedOut
	}
	snapshot, err := r.snapshot()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	// nginx would otherwise hold the events back.
	w.Header().Set("X-Accel-Buffering", "no")

	for sent := (*view.Snapshot)(nil); err == nil; snapshot, err = r.snapshot() {
		if sent == nil || sent.Version != snapshot.Version {
			event, _ := json.Marshal(changeBetween(sent, snapshot)) // It has only strings.
			send(w, "data: "+string(event))
			sent = snapshot
		}
		if !s.awaitChange(w, r, snapshot) {
			break
		}
	}
	// After a failure the script connects again, and is then told the cause.
	return nil
}

// awaitChange is false once the stream is to end.
func (s *server) awaitChange(w http.ResponseWriter, r *request, since *view.Snapshot) bool {
	silence := s.Clock.NewTicker(keepAlive)
	defer silence.Stop()
	isSignedIn := func() bool { return s.Clock.Now().Before(r.session.Expires) }
	var gathered <-chan time.Time
	for changed := since.Changed; isSignedIn(); {
		select {
		case <-changed:
			changed, gathered = nil, s.Clock.After(betweenEvents)
		case <-gathered:
			return isSignedIn()
		case <-silence.C():
			send(w, ": still here")
		case <-r.Context().Done():
			return false
		}
	}
	return false
}

// send ignores failures. The request's context ends when the browser has gone.
func send(w http.ResponseWriter, line string) {
	fmt.Fprint(w, line, "\n\n")
	_ = http.NewResponseController(w).Flush()
}
