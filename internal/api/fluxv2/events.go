package fluxv2

import (
	"maps"
	"os"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// userMetadataPrefix marks the annotations of a HelmRelease that are copied to its Events.
const userMetadataPrefix = "event.toolkit.fluxcd.io/"

// eventSender sends the Events of all HelmReleases.
type eventSender struct {
	recorder record.EventRecorder
	logger   log.Logger
	// notifier is nil without --events-addr. host is the name that it reports under.
	notifier *notifier
	host     string
}

// StartEvents starts to send Events. Call it before the first Begin.
func (a *Adapter) StartEvents() (stop func()) {
	recorder, stopRecorder := a.StartRecorder(controllerName)
	a.events = &eventSender{recorder: recorder, logger: a.options.Logger}
	if a.options.EventsAddr == "" {
		return stopRecorder
	}
	// notification-controller does without the host's name.
	a.events.host, _ = os.Hostname()
	a.events.notifier = newNotifier(a.options.EventsAddr, a.options.Logger, a.options.OnEventDropped)
	stopNotifier := a.events.notifier.start()
	return func() {
		stopNotifier()
		stopRecorder()
	}
}

// send sends an Event about a HelmRelease, and logs it. It waits for no one.
func (s *eventSender) send(hr *HelmRelease, e event) {
	eventType, severity, logger := corev1.EventTypeNormal, "info", level.Info(s.logger)
	if e.Warning {
		eventType, severity, logger = corev1.EventTypeWarning, "error", level.Warn(s.logger)
	}
	message, metadata := redact.Presentable(e.Message), e.metadata(hr)
	involved := &corev1.ObjectReference{
		APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind,
		Namespace: hr.Namespace, Name: hr.Name, UID: hr.UID, ResourceVersion: hr.ResourceVersion,
	}
	s.recorder.AnnotatedEventf(involved, metadata, eventType, e.Reason, "%s", message)
	_ = logger.Log("helmrelease", hr.Key().String(), "event", e.Reason, "msg", message)
	if s.notifier != nil && !e.local {
		s.notifier.add(notification{
			InvolvedObject: *involved, Severity: severity, Timestamp: metav1.Now(), Message: message, Reason: e.Reason,
			Metadata: maps.Clone(metadata), ReportingController: controllerName, ReportingInstance: s.host,
		})
	}
}

// metadata is the annotations of the Kubernetes Event, and the metadata of the notification.
// notification-controller drops a key with any other prefix than these two.
func (e event) metadata(hr *HelmRelease) map[string]string {
	metadata := map[string]string{}
	for key, value := range map[string]string{"revision": e.revision, "token": e.token, "app-version": e.appVersion, "oci-digest": e.ociDigest} {
		if value != "" {
			metadata[helmv2.GroupVersion.Group+"/"+key] = value
		}
	}
	for key, value := range hr.Annotations {
		if strings.HasPrefix(key, userMetadataPrefix) {
			metadata[key] = value
		}
	}
	return metadata
}
