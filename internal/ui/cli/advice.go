package cli

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// advice is what to do next.
type advice struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands,omitempty"`
}

// adviceByReason covers the reasons that no command of ours answers.
var adviceByReason = map[string]string{
	string(v1.PhaseSucceeded):       "Nothing: the release is as the spec asks.",
	reasonPending:                   "Wait a moment. If this stays, check that an operator runs, and that it watches this namespace and these labels.",
	reasonDeleting:                  "Wait for the uninstall. If this stays, check that an operator runs.",
	v1.ReasonUninstalling:           "Wait for the uninstall.",
	reasonDrifted:                   "Undo the change, set spec.driftDetection.mode to enabled, or add its path to spec.driftDetection.ignore.",
	v1.ReasonOutsideWindow:          "Wait for the window. To release sooner, change spec.windows.",
	v1.ReasonDependencyCycle:        "Take one link of the cycle out of spec.dependsOn.",
	v1.ReasonAwaitingDependants:     "Wait for that uninstall. To leave this release in place instead, set spec.deletionPolicy to Orphan.",
	v1.ReasonResourceConflict:       "Have only one release render that object.",
	v1.ReasonAccessDenied:           "Bind the ServiceAccount to a role in the target namespace. The operator keeps trying.",
	v1.ReasonInvalidSpec:            "Correct the field that the message names.",
	v1.ReasonHelmVersionUnsupported: "Convert the release with helm-2to3.",
	v1.ReasonReleaseBusy:            "Let the other Helm operation finish. After spec.timeout the operator takes over.",
	v1.ReasonUninstallFailed:        "Remove the cause, or set spec.deletionPolicy to Orphan to leave the release in place.",
}

var awaited = regexp.MustCompile(`^waiting for HelmRelease ([-a-z0-9]+)/([-.a-z0-9]+),`)

func (a *app) advise(hr *v1.HelmRelease, now state) advice {
	if text, known := adviceByReason[now.reason]; known {
		return advice{Text: text}
	}
	switch dependency := awaited.FindStringSubmatch(now.message); {
	case now.reason == v1.ReasonSuspended:
		return advice{"Resume it when it may change again.", []string{a.commandFor(hr.Key(), "resume")}}
	case now.reason == v1.ReasonAwaitingApproval && hr.Status.Plan != nil:
		text := "Look at the change, and approve it."
		if hr.Spec.Approval != v1.ApprovalManual {
			text = "This change is held whatever spec.approval says, because it could destroy something. Look at it, and approve it only if that is meant."
		}
		return advice{text, []string{a.commandFor(hr.Key(), "plan"), a.commandFor(hr.Key(), "approve", hr.Status.Plan.ID)}}
	case dependency != nil && strings.HasSuffix(now.message, "does not exist"):
		return advice{Text: "Apply that HelmRelease, or correct spec.dependsOn."}
	case dependency != nil:
		return advice{"See what holds the dependency up.", []string{a.commandFor(types.NamespacedName{Namespace: dependency[1], Name: dependency[2]}, "why")}}
	case now.ready != metav1.ConditionFalse:
		return advice{"Work is under way.", []string{a.commandFor(hr.Key(), "get", "--watch")}}
	case hr.Status.Condition(v1.ConditionStalled) != nil:
		return advice{"The operator has given up. Correct the chart or the values, or have it try again.", []string{a.commandFor(hr.Key(), "sync", "--wait")}}
	}
	return advice{"Remove the cause. The operator keeps trying; this has it try at once.", []string{a.commandFor(hr.Key(), "sync", "--wait")}}
}

// commandFor writes a command that acts on the same cluster as this one.
func (a *app) commandFor(key types.NamespacedName, verb string, args ...string) string {
	return a.inThisCluster(slices.Concat([]string{a.name, verb, key.Name}, args, []string{"-n", key.Namespace}))
}

// kubectlFor is commandFor with kubectl. Flux 2's kind has the same name, hence the group.
func (a *app) kubectlFor(key types.NamespacedName, verb string, args ...string) string {
	return a.inThisCluster(slices.Concat([]string{"kubectl", verb, "helmreleases.helm.fluxcd.io", key.Name, "-n", key.Namespace}, args))
}

func (a *app) inThisCluster(words []string) string {
	for _, flag := range [][2]string{{"--context", a.overrides.CurrentContext}, {"--kubeconfig", a.rules.ExplicitPath}} {
		if flag[1] != "" {
			words = append(words, flag[0], shellWord(flag[1]))
		}
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[-\w./:@]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
