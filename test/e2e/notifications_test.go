package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/rig"
)

// inbox is a receiver of type json. It refuses what is not signed with its secret.
type inbox struct {
	*httptest.Server
	mu     sync.Mutex
	events []string
	bodies strings.Builder
}

const inboxSecret = "signing-key-of-the-test"

func (w *world) newInbox() *inbox {
	box := &inbox{}
	box.Server = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A body that is cut short has another signature.
		signature := hmac.New(sha256.New, []byte(inboxSecret))
		signature.Write(body)
		var message struct{ Events []struct{ Kind, Name string } }
		if r.Header.Get("X-Signature") != fmt.Sprintf("sha256=%x", signature.Sum(nil)) || json.Unmarshal(body, &message) != nil {
			rw.WriteHeader(http.StatusForbidden)
			return
		}
		box.mu.Lock()
		defer box.mu.Unlock()
		box.bodies.Write(body)
		for _, event := range message.Events {
			box.events = append(box.events, event.Name+":"+event.Kind)
		}
	}))
	w.t.Cleanup(box.Close)
	return box
}

// notifies gives the world's own operator a --notify-config.
func (w *world) notifies(config string, args ...any) {
	dir := w.folder(rig.Files{"notify.yaml": fmt.Sprintf(config, args...)})
	w.operator.Args = append(w.operator.Args, "--notify-config="+filepath.Join(dir, "notify.yaml"))
}

// received reads like "web:released web:failed".
func (box *inbox) received() string {
	box.mu.Lock()
	defer box.mu.Unlock()
	return strings.Join(box.events, " ")
}

func TestEachChangeOfStateIsToldOnce(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		const hookPath, password = "/services/secret-part-of-the-url", "correct-horse-battery"
		all, pager := w.newInbox(), w.newInbox()
		dead := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusBadGateway) }))
		w.t.Cleanup(dead.Close)
		w.notifies(`receivers:
- {name: all, type: json, url: %q, secret: %[4]s}
- {name: pager, type: json, url: %[2]q, secret: %[4]s, events: [failed, unhealthy], selector: {matchLabels: {tier: gold}}}
- {name: dead, type: slack, url: %[3]q}`, all.URL, pager.URL, dead.URL+hookPath, inboxSecret)
		var told []string
		tells := func(events ...string) {
			w.t.Helper()
			told = append(told, events...)
			becomes(w.world, "the events", strings.Join(told, " "), all.received)
		}
		retries := "rollback: {enable: true, retry: true, maxRetries: 2}"
		if w.isFluxV2 {
			retries = "upgrade: {remediation: {retries: 2, remediateLastFailure: true}}"
		}
		w.start()
		w.publish(rig.Files{"templates/hook.yaml": hookPod("pre-upgrade", "hook"), "templates/check.yaml": `{{ if .Values.password }}{{ fail .Values.password }}{{ end }}`})
		w.deploy("web", "labels: {tier: gold}", watchingHealth, warning, retries)
		w.healthIs("web", model.ReasonHealthy)
		w.deploy("wiki")
		w.change("wiki", "values: {password: "+password+"}")
		tells("web:released", "wiki:released", "wiki:failed")

		// Three attempts and their rollbacks are one change of state.
		w.change("web", "values: {hook: failing}")
		becomes(w.world, "the last rollback", true, func() bool { return strings.HasSuffix(w.history("web"), "7:deployed") })
		w.anotherPass("wiki")
		tells("web:rolled-back")

		// A restart repeats nothing, and remembers what is failing.
		w.operator.Kill()
		w.start()
		w.anotherPass("wiki")
		w.change("web", manual, "values: {hook: fine}")
		w.cli(0, "", "approve", "web", w.stands("web", model.ReasonAwaitingApproval).Reported.Plan.ID)
		w.stands("web", model.ReasonSucceeded)
		w.healthIs("web", model.ReasonHealthy, "revision 8")
		w.setAvailable("web", 0)
		w.healthIs("web", model.ReasonUnhealthy)
		w.setAvailable("web", 1)
		w.healthIs("web", model.ReasonHealthy)
		w.editAs("someone", "configmap/web", "{data: {greeting: edited}}")
		tells("web:awaiting-approval", "web:recovered", "web:unhealthy", "web:recovered", "web:drifted")

		becomes(w.world, "the pager's events", "web:failed web:unhealthy", pager.received)
		w.metricBecomes(0, "notification_receiver_up", `receiver="dead"`)
		w.metricBecomes(5, "notifications_total", `receiver="all"`, `result="sent"`)
		w.Zero(w.operator.Terminate())
		for _, secret := range []string{hookPath, dead.Listener.Addr().String(), inboxSecret, password} {
			w.NotContains(w.operator.AllLogs()+all.bodies.String(), secret)
		}
		w.operator.URL = ""
	})
}
