package release

import (
	"context"
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
)

// ActionObserver hears of the actions that are taken.
type ActionObserver interface {
	// Starting runs just before an action first changes the release, so not for
	// a chart that does not render. An error stops the action.
	Starting(ctx context.Context, action model.Action, before model.ReleaseState) error
	// Waiting tells what a long wait is for, in words that complete "waiting for".
	Waiting(ctx context.Context, what string)
	// Finished runs after every action.
	Finished(action model.Action, took time.Duration, err error)
	// Warn tells of something that does not stop the action.
	Warn(reason, message string)
}

// The reasons of the warnings that an Observer hears.
const (
	// EventCRDDiffers says that a shared CRD is not the chart's.
	EventCRDDiffers = "CRDDiffers"
	// EventCRDNotServed says that a chart's CRD cannot be used.
	EventCRDNotServed = "CRDNotServed"
	// EventObjectKept says that an object which would otherwise have been deleted was left in place.
	EventObjectKept = "ObjectKept"
	// EventObjectRecreated says that an object was deleted and created anew, since it could not be changed.
	EventObjectRecreated = "ObjectRecreated"
	// EventObjectsRestored says that Helm's records were there and the release's objects were not.
	EventObjectsRestored = "ObjectsRestored"
	// EventPruneRefused says that an object which the chart no longer has could not be deleted.
	EventPruneRefused = "PruneRefused"
	// EventUnknownField says that an object has a field which the API server does not know, and drops.
	EventUnknownField = "UnknownField"
)
