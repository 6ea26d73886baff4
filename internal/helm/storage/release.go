package storage

import (
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Release is the content of one record. Its JSON is Helm's. The fields that only Helm 4
// has are left out while they are unset, and Helm 3 passes over them.
type Release struct {
	Name string `json:"name,omitempty"`
	Info Info   `json:"info"`
	// Chart is stored without its subcharts.
	Chart *Chart `json:"chart,omitempty"`
	// Values are those that the user gave, without the chart's defaults.
	Values   map[string]any `json:"config,omitempty"`
	Manifest string         `json:"manifest,omitempty"`
	Hooks    []*hooks.Hook  `json:"hooks,omitempty"`
	Version  int            `json:"version,omitempty"`
	// Namespace is the default namespace of the release's objects.
	Namespace string `json:"namespace,omitempty"`
	// ApplyMethod is Helm 4's. It is empty in a record of Helm 3, which applies client-side.
	ApplyMethod model.ApplyMethod `json:"apply_method,omitempty"`
}

// Chart is a chart as a record holds it.
type Chart = chart.Chart

// Info is what `helm history` shows of a revision.
type Info struct {
	FirstDeployed hooks.Time `json:"first_deployed,omitzero"`
	LastDeployed  hooks.Time `json:"last_deployed,omitzero"`
	Deleted       hooks.Time `json:"deleted,omitzero"`
	Description   string     `json:"description,omitempty"`
	Status        Status     `json:"status,omitempty"`
	// RollbackRevision is Helm 4's, and names the revision that a rollback has restored.
	RollbackRevision int    `json:"rollback_revision,omitempty"`
	Notes            string `json:"notes,omitempty"`
}

// RollbackDescription begins the description of a rollback. The number of the revision that it has restored follows.
const RollbackDescription = "Rollback to "

// Restored returns the revision that a rollback has restored, or zero for any other action.
func (r *Release) Restored() int {
	number, isRollback := strings.CutPrefix(r.Info.Description, RollbackDescription)
	restored, err := strconv.Atoi(number)
	if !isRollback || err != nil || restored < 1 || restored >= r.Version {
		return 0
	}
	return restored
}

// Copy returns a Release whose Info and hooks the caller may change. The chart and the
// values are shared.
func (r *Release) Copy() *Release {
	copied := *r
	copied.Hooks = nil
	for _, hook := range r.Hooks {
		copied.Hooks = append(copied.Hooks, new(*hook))
	}
	return &copied
}

// Status is Helm's status of a revision.
type Status string

// The statuses.
const (
	PendingInstall  Status = "pending-install"
	PendingUpgrade  Status = "pending-upgrade"
	PendingRollback Status = "pending-rollback"
	Deployed        Status = "deployed"
	Superseded      Status = "superseded"
	Failed          Status = "failed"
	Uninstalling    Status = "uninstalling"
	Uninstalled     Status = "uninstalled"
)

// IsPending reports whether an install, upgrade or rollback has begun and not ended.
func (s Status) IsPending() bool {
	return s == PendingInstall || s == PendingUpgrade || s == PendingRollback
}

// DropSubcharts keeps only the part of the chart that a record stores.
func (r *Release) DropSubcharts() {
	whole := r.Chart
	r.Chart = &chart.Chart{Metadata: whole.Metadata, Lock: whole.Lock, Templates: whole.Templates, Values: whole.Values, Schema: whole.Schema, Files: whole.Files}
}
