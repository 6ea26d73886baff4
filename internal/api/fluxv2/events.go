package fluxv2

import (
	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

// event is an Event with what Flux's notifications say of the release.
type event struct {
	model.Event
	// revision is the chart's version, and token the digest of the values. Any may be empty.
	revision, token, appVersion, ociDigest string
	// local is set for an Event that does not go to --events-addr.
	local bool
}

// eventSender sends the Events of all HelmReleases.
type eventSender struct {
	recorder record.EventRecorder
	logger   log.Logger
}

// StartEvents starts to send Events. Call it before the first Begin.
func (a *Adapter) StartEvents() (stop func()) {
	a.events = &eventSender{logger: a.options.Logger}
	a.events.recorder, stop = a.StartRecorder(controllerName)
	return stop
}

// send sends an Event about a HelmRelease, and logs it.
func (s *eventSender) send(hr *HelmRelease, e event) {
	eventType, logger := corev1.EventTypeNormal, level.Info(s.logger)
	if e.Warning {
		eventType, logger = corev1.EventTypeWarning, level.Warn(s.logger)
	}
	message := redact.Presentable(e.Message)
	s.recorder.Event(hr, eventType, e.Reason, message)
	_ = logger.Log("helmrelease", hr.Key().String(), "event", e.Reason, "msg", message)
}
