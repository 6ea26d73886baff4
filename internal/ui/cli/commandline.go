package cli

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/view"
)

// commandLine writes a command for a shell. It acts on the same cluster as this one.
func (a *app) commandLine(command view.Command) string {
	var args []string
	for _, arg := range command.Args {
		args = append(args, shellWord(arg))
	}
	target := command.Target
	words := slices.Concat([]string{a.name, command.Verb, target.Name}, args, []string{"-n", target.Namespace})
	api := view.APIOf(command.API)
	if command.Kubectl {
		// The kinds of the two APIs have the same name, so kubectl is given the group as well.
		resource := cmp.Or(command.Resource, api.Resource().GroupResource().String())
		words = slices.Concat([]string{"kubectl", command.Verb, shellWord(resource), shellWord(target.Name), "-n", shellWord(target.Namespace)}, args)
	} else if a.api != "" {
		words = append(words, "--api", api.Name)
	}
	for _, flag := range [][2]string{{"--context", a.overrides.CurrentContext}, {"--kubeconfig", a.rules.ExplicitPath}} {
		if flag[1] != "" {
			words = append(words, flag[0], shellWord(flag[1]))
		}
	}
	if command.Then != nil {
		words = append(words, "&&", a.commandLine(*command.Then))
	}
	return strings.Join(words, " ")
}

// CommandLine writes a command for a shell whose kubeconfig leads to the cluster.
func CommandLine(command view.Command) string {
	return (&app{name: "helm-operator", rules: &clientcmd.ClientConfigLoadingRules{}}).commandLine(command)
}

// commandFor writes one of this program's commands for a HelmRelease.
func (a *app) commandFor(hr *view.HelmRelease, verb string) string {
	return a.commandLine(view.Command{Verb: verb, Target: hr.Key(), API: hr.Ref.API})
}

// printCommands does not wrap, so that each can be pasted.
func (a *app) printCommands(commands []view.Command) {
	for _, command := range commands {
		a.out.printf("  %s\n", a.out.paint(cyan, redact.Presentable(a.commandLine(command))))
	}
}

var plainWord = regexp.MustCompile(`^[-\w./:@]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
