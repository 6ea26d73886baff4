package view

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Explanation says why a HelmRelease is in its state. Its JSON is part of what
// `why -o json` prints, so the names and their order must not change.
type Explanation struct {
	HelmRelease string `json:"helmRelease"`
	// API is empty for Flux v1's.
	API       model.API              `json:"api,omitempty"`
	Release   string                 `json:"release"`
	Ready     metav1.ConditionStatus `json:"ready"`
	Reason    string                 `json:"reason"`
	Message   string                 `json:"message"`
	Source    string                 `json:"source"`
	Revision  string                 `json:"revision,omitempty"`
	Attempted string                 `json:"attemptedRevision,omitempty"`
	LastError string                 `json:"lastError,omitempty"`
	Drift     string                 `json:"drift,omitempty"`
	// Health is the message of the condition Healthy, unless that is true.
	Health string `json:"health,omitempty"`
	// Warnings tell of what is wrong although Ready does not say so.
	Warnings []string   `json:"warnings,omitempty"`
	History  []Revision `json:"history,omitempty"`
	// HistoryError is why the history is not known.
	HistoryError string `json:"historyError,omitempty"`
	// Next is not in the JSON, because only the caller can write out its commands.
	Next Advice `json:"-"`
}

// surroundings is what an explanation needs beside the HelmRelease itself.
type surroundings struct {
	history    []Revision
	historyErr error
	// dependencies holds those of spec.dependsOn that could be read.
	dependencies []*HelmRelease
	// holder has the claim that the HelmRelease wants. It is nil if it cannot be read.
	holder *HelmRelease
	// leases are those that helm-controller holds, for a HelmRelease that it could act on.
	leases []string
}

// claimedBy finds the holder, and its group if that is not the claimant's.
var claimedBy = regexp.MustCompile(`is claimed by HelmRelease ([-a-z0-9]+)/([-.a-z0-9]+)(?: of ([.a-z]+))?`)

// Why explains a HelmRelease. It does not fail: a user may be allowed to read the
// HelmRelease and nothing else, and then gets an explanation with less in it.
func Why(ctx context.Context, clients *cluster.Clients, hr *HelmRelease, now time.Time) Explanation {
	var around surroundings
	if !hr.Installed.IsZero() {
		around.history, around.historyErr = History(ctx, clients, hr)
	}
	around.readOthers(ctx, clients, hr, now)
	return explain(hr, around)
}

// readOthers reads what an explanation needs of other HelmReleases, and of helm-controller.
func (around *surroundings) readOthers(ctx context.Context, clients *cluster.Clients, hr *HelmRelease, now time.Time) {
	for _, ref := range hr.DependsOn {
		if dependency, _ := APIOf(ref.API).find(ctx, clients, ref.Key()); dependency != nil {
			around.dependencies = append(around.dependencies, dependency)
		}
	}
	if holder := hr.claimHolder(); !holder.IsZero() {
		around.holder, _ = APIOf(holder.API).find(ctx, clients, holder.Key())
	}
	if hr.Ref.API == model.FluxV2 {
		around.leases, _ = liveLeases(ctx, clients, "", now)
	}
}

// claimHolder names the HelmRelease that has a claim which this one wants. It is zero if there is none.
func (hr *HelmRelease) claimHolder() model.Ref {
	if !lostClaim(hr.State) {
		return model.Ref{}
	}
	named := claimedBy.FindStringSubmatch(hr.State.Message)
	for _, api := range []model.API{model.FluxV1, model.FluxV2} {
		if named != nil && api.Group() == cmp.Or(named[3], hr.Ref.API.Group()) {
			return model.Ref{API: api, Namespace: named[1], Name: named[2]}
		}
	}
	return model.Ref{}
}

func lostClaim(state State) bool {
	return state.Reason == model.ReasonReleaseClaimConflict || state.Reason == model.ReasonChartClaimConflict
}

func explain(hr *HelmRelease, around surroundings) Explanation {
	e := Explanation{
		HelmRelease: hr.Ref.String(), API: hr.Ref.API, Release: cmp.Or(hr.Installed, hr.Release).String(),
		Ready: hr.State.Ready, Reason: hr.State.Reason, Message: hr.State.Message,
		Source: hr.Source(), Revision: hr.Reported.Revision, Attempted: hr.AttemptedRevision,
		LastError: lastError(hr, around.history), Warnings: warningsOf(hr, around), History: around.history,
	}
	if drifted := conditionOf(hr.Def, conditionDrifted); drifted.Status != metav1.ConditionFalse {
		e.Drift = drifted.Message
	}
	if health := hr.Reported.Health; health.Status != metav1.ConditionTrue {
		e.Health = health.Message()
	}
	if around.historyErr != nil {
		e.HistoryError = around.historyErr.Error()
	}
	switch {
	case lostClaim(hr.State):
		e.Next = adviseOnClaim(hr, around.holder)
	case len(around.leases) > 0 && hr.State.Reason == ReasonPending:
		e.Next = Advice{Text: "Wait for helm-controller, or stop it to hand this HelmRelease over to the operator."}
	case hr.State.Succeeded() && hr.Reported.Health.Status == metav1.ConditionFalse:
		e.Next = Advice{"The release is deployed, but not healthy. If its last change is the cause, roll that back.", []Command{hr.command("history"), hr.command("rollback")}}
	case hr.State.Succeeded() && len(e.Warnings) > 0:
		e.Next = Advice{Text: "The release is deployed. See to the warnings above."}
	default:
		e.Next = hr.advise(hr)
	}
	return e
}

func warningsOf(hr *HelmRelease, around surroundings) (warnings []string) {
	if len(around.leases) > 0 {
		warnings = append(warnings, fmt.Sprintf("helm-controller holds the Lease %s, so the operator leaves this HelmRelease alone, "+
			"and approval, windows and rollbacks by hand do not hold: stop helm-controller to hand it over", around.leases[0]))
	}
	fetched := conditionOf(hr.Def, conditionChartFetched)
	if fetched.Status == metav1.ConditionFalse && !strings.Contains(hr.State.Message, fetched.Message) {
		warnings = append(warnings, "the chart cannot be fetched: "+fetched.Message)
	}
	for _, dependency := range around.dependencies {
		if !dependency.Upgrade.Wait {
			warnings = append(warnings, NoWaitWarning(dependency.Ref))
		}
	}
	if refused := refusedDeletions(around.history); refused != "" {
		warnings = append(warnings, fmt.Sprintf("the chart no longer has %s, whose deletion was refused and will be tried again: "+
			"the PruneRefused Event has the cause", refused))
	}
	return warnings
}

// NoWaitWarning is the warning for a HelmRelease whose dependency does not wait for its pods.
func NoWaitWarning(dependency model.Ref) string {
	return fmt.Sprintf("spec.dependsOn names %s, which counts as ready before its pods are: %s", dependency, APIOf(dependency.API).waitSetting)
}

// refusedDeletions returns the leftovers of the latest revision, if that is deployed.
// Any other revision has not come as far as trying to delete them.
func refusedDeletions(history []Revision) string {
	if len(history) == 0 || history[len(history)-1].Status != "deployed" {
		return ""
	}
	return history[len(history)-1].Leftovers
}

// lastError is the present failure, or else the last one that Helm's records hold.
func lastError(hr *HelmRelease, history []Revision) string {
	if released := conditionOf(hr.Def, conditionReleased); released.Status == metav1.ConditionFalse {
		return released.Message
	}
	for _, revision := range slices.Backward(history) {
		if revision.Cause != "" && revision.Action != model.Rollback {
			return fmt.Sprintf("revision %d: %s", revision.Revision, revision.Cause)
		}
	}
	return ""
}
