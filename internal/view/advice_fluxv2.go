package view

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/model"
)

// sourceObject is one of source-controller's objects.
type sourceObject struct {
	kind string
	key  types.NamespacedName
}

// fluxV2AdviceByReason takes the place of adviceByReason where Flux 2's fields differ.
var fluxV2AdviceByReason = map[string]string{
	ReasonPending:                    "Wait a moment. If this stays, check that an operator runs with flux-v2 in --apis, and that it watches this namespace and these labels.",
	model.ReasonAwaitingDependants:   "Wait for that uninstall. To leave this release in place instead, set spec.suspend.",
	model.ReasonUninstallFailed:      "Remove the cause. A deleted HelmRelease leaves its release in place instead if you set spec.suspend.",
	model.ReasonInvalidSpec:          "Correct the field or the annotation that the message names.",
	model.ReasonInvalidCELExpression: "Correct the expression in spec.dependsOn or spec.healthCheckExprs.",
	model.ReasonAccessDenied:         "Refer only to objects of this namespace, or bind the ServiceAccount to a role, as the message says.",
	model.ReasonChartMutateError:     "Publish the chart under a tag that equals its version.",
	reasonValuesError:                "Create or correct what spec.valuesFrom names, or mark it as optional.",
}

func adviseOnFluxV2(hr *HelmRelease) Advice {
	state, stalled := hr.State, conditionOf(hr.Def, conditionStalled)
	if text, known := fluxV2AdviceByReason[state.Reason]; known {
		return Advice{Text: text}
	}
	switch {
	case hr.AwaitsApproval() && !hr.ManualApproval:
		advice := advise(hr)
		advice.Text = "This change is held because it could destroy something. Look at it, and approve it only if that is meant."
		return advice
	case state.Reason == model.ReasonSourceNotReady, state.Reason == reasonArtifactFailed:
		return adviseOnSource(hr)
	case state.Ready != metav1.ConditionFalse, state.Held(), hr.RollbackTo != 0, stalled.Status != metav1.ConditionTrue, adviceByReason[state.Reason] != "":
		return advise(hr)
	case stalled.Reason == reasonMissingRollbackTarget:
		return Advice{"There is no good revision to roll back to. Correct the chart or the values, or have it try again.", []Command{hr.command("sync", "--wait")}}
	}
	return Advice{"The retries are used up. Correct the chart or the values, or have it try again. The command below starts the retries over, " +
		"as flux reconcile --reset does. flux reconcile --force makes one more attempt.", []Command{hr.command("sync", "--wait")}}
}

func adviseOnSource(hr *HelmRelease) Advice {
	var (
		names    []string
		commands []Command
	)
	for _, source := range hr.sourceObjects {
		names = append(names, fmt.Sprintf("%s %s", source.kind, source.key))
		commands = append(commands, Command{Kubectl: true, Verb: "describe", Resource: strings.ToLower(source.kind) + ".source.toolkit.fluxcd.io", Target: source.key})
	}
	text := "See what holds up " + strings.Join(names, " or ") + "."
	if hr.State.Reason == reasonArtifactFailed {
		text = "Check that the operator can reach the source: Flux's NetworkPolicies admit only their own namespace. Then look at " + strings.Join(names, " and ") + "."
	}
	return Advice{text, commands}
}

// adviseOnFluxV2Claim is adviseOnClaim where either HelmRelease is Flux 2's. That API has no
// deletion policy, but a suspended HelmRelease leaves its release in place when it is deleted.
func adviseOnFluxV2Claim(hr, holder *HelmRelease, apart string) Advice {
	if holder == nil {
		return Advice{Text: apart + " To take the release over, suspend the HelmRelease that has it, and then delete that one. " +
			"If that is Flux v1's, set its spec.deletionPolicy to Orphan instead. Deleting it without that " + destroys + "."}
	}
	keep, patch := "sets spec.suspend", `{"suspend":true}`
	if holder.Ref.API == model.FluxV1 {
		keep, patch = "sets spec.deletionPolicy to Orphan", `{"deletionPolicy":"Orphan"}`
	}
	// Only a HelmRelease that asks for the very same release can be handed it without a move.
	if hr.Release != holder.Release || hr.TargetNamespace != holder.TargetNamespace || holder.IsMoving() || hr.IsMoving() {
		return Advice{Text: fmt.Sprintf("%s To replace %s, a HelmRelease that has no release of its own must name release %s and target namespace %s. "+
			"Deleting either HelmRelease, or moving it to another release name, %s.", apart, holder.Key(), holder.Release, holder.TargetNamespace, destroys)}
	}
	command := patchSpec(holder, patch, &Command{Kubectl: true, Verb: "delete", Target: holder.Key(), API: holder.Ref.API})
	return Advice{fmt.Sprintf("%s If this HelmRelease replaces %s, the command below hands release %s over: it %s on the old one, "+
		"and then deletes that. Deleting it without that %s.", apart, holder.Key(), holder.Release, keep, destroys), []Command{*command}}
}
