package model

import "time"

// NotificationKind is a kind of change in a release's state. The values are those of --notify-config.
type NotificationKind string

// The kinds.
const (
	NotifyFailed           NotificationKind = "failed"
	NotifyRecovered        NotificationKind = "recovered"
	NotifyRolledBack       NotificationKind = "rolled-back"
	NotifyAwaitingApproval NotificationKind = "awaiting-approval"
	NotifyDrifted          NotificationKind = "drifted"
	NotifyUnhealthy        NotificationKind = "unhealthy"
	NotifyReleased         NotificationKind = "released"
)

// NotificationKinds has all of them, the most urgent first.
var NotificationKinds = []NotificationKind{
	NotifyFailed, NotifyUnhealthy, NotifyRolledBack, NotifyAwaitingApproval, NotifyDrifted, NotifyRecovered, NotifyReleased,
}

// Notification tells of one change of state. It holds no secret.
type Notification struct {
	HelmRelease Ref
	Labels      map[string]string
	Release     ReleaseID
	// Kinds has all that the change is, the most exact first: an upgrade that ends a failure is recovered and released.
	Kinds []NotificationKind
	// Message may hold any text from a chart or a server.
	Message string
	// Revision is the commit or the chart's version that the pass worked with, if any.
	Revision string
	Time     time.Time
}
