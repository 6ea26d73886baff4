package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/helmoperator/helm-operator/internal/server/election"
	"github.com/helmoperator/helm-operator/test/rig"
)

func manifest(name, url string) string {
	return fmt.Sprintf(`apiVersion: helm.fluxcd.io/v1
kind: HelmRelease
metadata:
  name: %[1]s
spec:
  releaseName: %[1]s
  wait: true
  chart:
    git: %[2]s
    ref: master
    path: charts/hello
`, name, url)
}

func (s *stage) tour() error {
	for i, step := range []struct {
		title string
		run   func() error
	}{
		{"Install a chart from git", s.install},
		{"Upgrade it with a commit", s.upgrade},
		{"See what a change would do, before applying it", s.plan},
		{"Hold that change until it is approved", s.approve},
		{"Edit an object by hand, and see it repaired", s.repair},
		{"Point it at another repository", s.move},
		{"Try a second release of this chart, which --exclusive-chart allows once", s.duplicate},
		{"Delete both", s.delete},
		{"Release in two stages, and see a bad commit stop at the first", s.stopRollout},
		{"Roll the first stage back, and have it follow git again once that is mended", s.rollBack},
		{"Install a HelmRelease of Flux 2", s.installFluxV2},
		{"Upgrade it with a new version, try the flux CLI on it, and delete it", s.upgradeFluxV2},
	} {
		fmt.Printf("\n== %d. %s\n", i+1, step.title)
		if err := step.run(); err != nil {
			return err
		}
	}
	fmt.Println("\nEvery step was checked against the cluster. `make dev` leaves such a set-up running, with the web page.")
	return nil
}

func (s *stage) install() error {
	fmt.Print(indent(manifest("hello", s.repo.URL)))
	return inOrder(
		s.kubectl(manifest("hello", s.repo.URL), "apply", "-f", "-"),
		s.kubectl("", "wait", "--for=condition=Ready", "--timeout=2m", "helmrelease/hello"),
		s.kubectl("", "get", "helmreleases"),
		s.expect("ready replicas", "1", "deployment/hello", "{.status.readyReplicas}"),
		s.expect("the greeting", "hello", "configmap/hello", "{.data.greeting}"))
}

func greeting(text string) rig.Files {
	return rig.Files{"values.yaml": strings.Replace(rig.SampleChart()["values.yaml"], "greeting: hello", "greeting: "+text, 1)}
}

func (s *stage) upgrade() error {
	commit, err := s.repo.Commit(greeting("good morning").Under("charts/hello"))
	if err != nil {
		return err
	}
	fmt.Printf("Committed %.7s, which changes the greeting in values.yaml.\n", commit)
	return inOrder(
		s.expect("the released commit", commit, "helmrelease/hello", "{.status.revision}"),
		s.expect("the greeting", "good morning", "configmap/hello", "{.data.greeting}"),
		s.helm("history", "hello"))
}

func (s *stage) move() (err error) {
	var commit string
	s.repo, commit, err = s.newRepo("fork", rig.SampleChart().With(greeting("hello from the fork")))
	if err != nil {
		return err
	}
	return inOrder(
		s.kubectl("", "patch", "helmrelease/hello", "--type=merge", "-p", fmt.Sprintf(`{"spec":{"approval":"Automatic","chart":{"git":%q}}}`, s.repo.URL)),
		s.expect("the released commit", commit, "helmrelease/hello", "{.status.revision}"),
		s.expect("the greeting", "hello from the fork", "configmap/hello", "{.data.greeting}"),
		s.expectMirrors(1))
}

func (s *stage) duplicate() error {
	const ready = `{.status.conditions[?(@.type=="Ready")]`
	return inOrder(
		s.kubectl(manifest("again", s.repo.URL+".git/"), "apply", "-f", "-"),
		s.expect("the reason", "ChartClaimConflict", "helmrelease/again", ready+".reason}"),
		s.expect("its finalizers", "", "helmrelease/again", "{.metadata.finalizers}"),
		s.command("", 0, "is claimed by HelmRelease default/hello", "why", "again"),
		s.expect("the Deployments", "hello", "deployments", "{.items[*].metadata.name}"))
}

func (s *stage) delete() error {
	return inOrder(
		s.kubectl("", "delete", "--timeout=2m", "helmrelease/again", "helmrelease/hello"),
		s.expect("workloads and Helm records", "", "deployments,configmaps,secrets", "{.items[*].metadata.name}"),
		s.expect("Leases, of which only the operator's own stays", election.PresenceLease, "leases", "{.items[*].metadata.name}"),
		s.expectMirrors(0))
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) kubectl(stdin string, args ...string) func() error {
	return show("kubectl", args, func() (string, error) { return s.cluster.Kubectl(stdin, args...) })
}

func (s *stage) helm(args ...string) func() error {
	return show("helm", args, func() (string, error) { return s.cluster.Helm(args...) })
}

// show echoes a command as a shell would need it, and prints its output.
func show(program string, args []string, run func() (string, error)) func() error {
	return func() error {
		fmt.Print("$ ", program)
		for _, arg := range args {
			if strings.ContainsAny(arg, `{"`) {
				arg = "'" + arg + "'"
			}
			fmt.Print(" ", arg)
		}
		text, err := run()
		fmt.Print("\n", indent(text))
		return err
	}
}

func (s *stage) expect(what, want, object, jsonPath string) func() error {
	return s.check(what, want, func() (string, error) { return s.cluster.Kubectl("", "get", object, "-o", "jsonpath="+jsonPath) })
}

func (s *stage) expectMirrors(want int) func() error {
	return s.check("git mirrors on disk", fmt.Sprint(want), func() (string, error) {
		count, err := s.operator.MirrorFolders()
		return fmt.Sprint(count), err
	})
}

func (s *stage) check(what, want string, read func() (string, error)) func() error {
	return func() error {
		err := rig.Until(s.ctx, func() error {
			got, err := read()
			if got != want {
				return errors.Join(err, fmt.Errorf("%s: got %q, want %q", what, got, want))
			}
			return err
		})
		if err == nil {
			fmt.Printf("ok: %s: %s\n", what, cmp.Or(want, "none"))
		}
		return err
	}
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") + "\n"
}
