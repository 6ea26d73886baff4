package main

import (
	"fmt"
	"strings"
)

const gated = `  approval: Manual
  driftDetection: {mode: enabled}
  values: {replicas: 3}
`

func (s *stage) plan() error {
	fmt.Print("The spec gains:\n", indent("spec:\n"+gated))
	return inOrder(
		s.command(manifest("hello", s.repo.URL)+gated, 1, "+  replicas: 3", "plan", "-f", "-"),
		s.expect("replicas, still", "1", "deployment/hello", "{.spec.replicas}"))
}

func (s *stage) approve() error {
	if err := inOrder(
		s.kubectl(manifest("hello", s.repo.URL)+gated, "apply", "-f", "-"),
		s.expect("the plan that waits", "1 to change", "helmrelease/hello", "{.status.plan.summary}"),
		s.expect("replicas, still", "1", "deployment/hello", "{.spec.replicas}"),
		s.command("", 0, "AwaitingApproval", "why", "hello"),
	); err != nil {
		return err
	}
	id, err := s.cluster.Kubectl("", "get", "helmrelease/hello", "-o", "jsonpath={.status.plan.id}")
	if err != nil {
		return err
	}
	return inOrder(
		s.command("", 0, "approved", "approve", "hello", id),
		s.expect("the phase", "Succeeded", "helmrelease/hello", "{.status.phase}"),
		s.expect("replicas", "3", "deployment/hello", "{.spec.replicas}"))
}

func (s *stage) repair() error {
	const repairs = `{.items[?(@.reason=="DriftRepaired")].message}`
	return inOrder(
		s.kubectl("", "patch", "configmap/hello", "-p", `{"data":{"greeting":"edited by hand"}}`),
		s.expect("the greeting", "good morning", "configmap/hello", "{.data.greeting}"),
		s.expect("the Event", "repaired: ConfigMap default/hello was changed at /data/greeting (by kubectl-patch)", "events", repairs),
		s.command("", 0, "deployed at revision 3", "get"))
}

// command shows one of the operator's own commands, and checks how it ends.
func (s *stage) command(stdin string, code int, part string, args ...string) func() error {
	return show("helm-operator", args, func() (string, error) {
		result, err := s.cluster.Command(s.operator.Binary, stdin, args...)
		if err == nil && (result.Code != code || !strings.Contains(result.Stdout, part)) {
			err = fmt.Errorf("it should exit with %d and say %q, and exited with %d", code, part, result.Code)
		}
		return result.Stdout + result.Stderr, err
	})
}
