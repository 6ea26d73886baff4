package view

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Advice is what to do next.
type Advice struct {
	Text string
	// Commands are to be run in this order, with a look at what each one prints.
	Commands []Command
}

// Command is something to run on one object.
type Command struct {
	// Kubectl is set for one of kubectl's verbs, and unset for one of helm-operator's.
	Kubectl bool
	Verb    string
	Target  types.NamespacedName
	// API is the Target's. Resource is set instead if the Target is not a HelmRelease.
	API      model.API
	Resource string
	// Args are not quoted for a shell.
	Args []string
	// Then, if set, is to run straight afterwards, and only if this command succeeds.
	Then *Command
}

// command returns one of helm-operator's commands for the HelmRelease.
func (hr *HelmRelease) command(verb string, args ...string) Command {
	return Command{Verb: verb, Target: hr.Key(), API: hr.Ref.API, Args: args}
}

// adviceByReason covers the reasons for which there is no command to run.
var adviceByReason = map[string]string{
	model.ReasonSucceeded:              "Nothing: the release is as the spec asks.",
	ReasonPending:                      "Wait a moment. If this stays, check that an operator runs, and that it watches this namespace and these labels.",
	ReasonDeleting:                     "Wait for the uninstall. If this stays, check that an operator runs.",
	reasonUninstalling:                 "Wait for the uninstall.",
	ReasonDrifted:                      "Undo the change, set spec.driftDetection.mode to enabled, or add its path to spec.driftDetection.ignore.",
	model.ReasonOutsideWindow:          "Wait for the window. To release now, run sync with --ignore-windows.",
	model.ReasonSoaking:                "Wait for the soak to end. `rollout status` shows the stages.",
	model.ReasonDependencyCycle:        "Take one link of the cycle out of spec.dependsOn.",
	model.ReasonAwaitingDependants:     "Wait for that uninstall. To leave this release in place instead, set spec.deletionPolicy to Orphan.",
	model.ReasonResourceConflict:       "Have only one release render that object.",
	model.ReasonAccessDenied:           "Bind the ServiceAccount to a role in the target namespace. The operator keeps trying.",
	model.ReasonInvalidSpec:            "Correct the field that the message names.",
	model.ReasonClusterUnreachable:     "Check the kubeconfig in the Secret that spec.kubeConfig names, and that its cluster answers. The operator keeps trying.",
	model.ReasonHelmVersionUnsupported: "Convert the release with helm-2to3.",
	reasonReleaseBusy:                  "Let the other Helm operation finish. After spec.timeout the operator takes over.",
	model.ReasonUninstallFailed:        "Remove the cause, or set spec.deletionPolicy to Orphan to leave the release in place.",
}

// awaited finds a dependency in the operator's message, or in helm-controller's.
var awaited = regexp.MustCompile(`^(?:waiting for HelmRelease |dependency ')([-a-z0-9]+)/([-.a-z0-9]+)[,']`)

func advise(hr *HelmRelease) Advice {
	state := hr.State
	if text, known := adviceByReason[state.Reason]; known {
		return Advice{Text: text}
	}
	run := hr.command
	dependency := awaited.FindStringSubmatch(state.Message)
	switch {
	case state.Reason == model.ReasonSuspended:
		return Advice{"Resume it when it may change again.", []Command{run("resume")}}
	case state.Reason == model.ReasonManualRollback:
		return Advice{"Mend the chart or the values. Look at what would be released, and then clear the rollback.", []Command{run("plan"), run("rollback", "--clear")}}
	case hr.RollbackTo != 0 && state.Ready == metav1.ConditionFalse:
		return Advice{"Remove the cause and have it try again, or roll back to another revision.", []Command{run("history"), run("sync", "--wait")}}
	case state.Reason == model.ReasonDependencyNotReady && strings.HasSuffix(state.Message, "matches nothing"):
		return Advice{Text: "Give the earlier stage's HelmReleases those labels, or correct the selector."}
	case state.Reason == model.ReasonAwaitingApproval && hr.Reported.Plan != nil && !hr.AwaitsApproval():
		return Advice{Text: "The plan is approved. Wait a moment. If this stays, check that an operator runs."}
	case state.Reason == model.ReasonAwaitingApproval && hr.Reported.Plan != nil:
		text := "Look at the change, and approve it."
		if !hr.ManualApproval {
			text = "This change is held whatever spec.approval says, because it could destroy something. Look at it, and approve it only if that is meant."
		}
		return Advice{text, []Command{run("plan"), run("approve", hr.Reported.Plan.ID)}}
	case dependency != nil && strings.HasSuffix(state.Message, "does not exist"):
		return Advice{Text: "Apply that HelmRelease, or correct spec.dependsOn."}
	case dependency != nil:
		return Advice{"See what holds the dependency up.", []Command{{Verb: "why", API: hr.Ref.API, Target: types.NamespacedName{Namespace: dependency[1], Name: dependency[2]}}}}
	case state.Ready != metav1.ConditionFalse:
		return Advice{"Work is under way.", []Command{run("get", "--watch")}}
	case conditionOf(hr.Def, conditionStalled) != model.Condition{}:
		return Advice{"The operator has given up. Correct the chart or the values, or have it try again.", []Command{run("sync", "--wait")}}
	}
	return Advice{"Remove the cause. The operator keeps trying; this has it try at once.", []Command{run("sync", "--wait")}}
}

const destroys = "uninstalls its release, PersistentVolumeClaims included"

// adviseOnClaim is for a HelmRelease whose release name or chart another one has claimed.
// The usual cause is a changed metadata.name. Deleting the old HelmRelease would then
// uninstall the release, so the advice orphans the release first.
func adviseOnClaim(hr, holder *HelmRelease) Advice {
	apart := "If the two are meant to be different releases, choose another spec.releaseName."
	if hr.State.Reason == model.ReasonChartClaimConflict {
		apart = "The operator allows this chart only once there."
	}
	if hr.Ref.API == model.FluxV2 || (holder != nil && holder.Ref.API == model.FluxV2) {
		return adviseOnFluxV2Claim(hr, holder, apart)
	}
	if holder == nil {
		return Advice{Text: apart + " To take the release over, set spec.deletionPolicy to Orphan on the HelmRelease that has it, and then " +
			"delete that one. Deleting it without that " + destroys + "."}
	}
	if !hr.Installed.IsZero() {
		return Advice{Text: fmt.Sprintf("%s This HelmRelease has release %s installed: undo the edit of its spec to keep that. Moving it to "+
			"another release name, or deleting either HelmRelease without spec.deletionPolicy: Orphan, %s.", apart, hr.Installed, destroys)}
	}
	theirs := cmp.Or(holder.Installed, holder.Release)
	// The steps are chained, so that the deletion does not run if one before it fails.
	command := patchSpec(holder, `{"deletionPolicy":"Orphan"}`, &Command{Kubectl: true, Verb: "delete", Target: holder.Key()})
	text := fmt.Sprintf("%s If this HelmRelease replaces %s, the command below hands release %s over: it sets spec.deletionPolicy to Orphan "+
		"on the old one, and then deletes that. Deleting it without Orphan %s.", apart, holder.Key(), theirs, destroys)
	if theirs != hr.Release {
		// The default release name follows metadata.name, so this one would install a second copy.
		command = patchSpec(hr, fmt.Sprintf(`{"releaseName":%q,"targetNamespace":%q}`, theirs.Name, theirs.Namespace), command)
		text += " First it gives this one that spec.releaseName and spec.targetNamespace: put both in your file too."
	}
	return Advice{text, []Command{*command}}
}

func patchSpec(hr *HelmRelease, spec string, then *Command) *Command {
	return &Command{Kubectl: true, Verb: "patch", Target: hr.Key(), API: hr.Ref.API, Args: []string{"--type", "merge", "-p", `{"spec":` + spec + `}`}, Then: then}
}
