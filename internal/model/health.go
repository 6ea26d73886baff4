package model

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ConditionHealthy has the same type, reasons and messages under all APIs.
const ConditionHealthy = "Healthy"

// The reasons of ConditionHealthy.
const (
	ReasonHealthy       = "Healthy"
	ReasonUnhealthy     = "Unhealthy"
	ReasonProgressing   = "Progressing"
	ReasonHealthUnknown = "HealthUnknown"
)

// Health is how the live objects of a release stand. It is zero if they are not followed.
type Health struct {
	Status metav1.ConditionStatus
	Reason string
	// Revision is the latest of Helm's revisions. It is zero if the records could not be read.
	Revision int
	// Details names the objects that are not healthy, or says why that is not known.
	Details string
	// Since is set in a status. It is when the Status or the Revision last changed, to the second.
	Since time.Time
}

// healthPrefix begins the condition's message. It is a stored format: the revision is read back from it.
const healthPrefix = "revision %d: "

// Message is that of the condition.
func (h Health) Message() string {
	if h.Revision == 0 {
		return h.Details
	}
	return fmt.Sprintf(healthPrefix, h.Revision) + h.Details
}

// HealthOf reads the condition back. since is its lastTransitionTime.
func HealthOf(condition Condition, since time.Time) Health {
	health := Health{Status: condition.Status, Reason: condition.Reason, Since: since}
	_, _ = fmt.Sscanf(condition.Message, healthPrefix, &health.Revision) // A message may name no revision.
	health.Details = strings.TrimPrefix(condition.Message, fmt.Sprintf(healthPrefix, health.Revision))
	return health
}

// Transitions reports whether a condition that was before and is now c gets a new lastTransitionTime.
// Healthy also does for each revision, since that time is what a soak counts from.
func (c Condition) Transitions(before Condition) bool {
	revisionOf := func(of Condition) int { return HealthOf(of, time.Time{}).Revision }
	return c.Status != before.Status || (c.Type == ConditionHealthy && revisionOf(c) != revisionOf(before))
}
