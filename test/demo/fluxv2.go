package main

import (
	"fmt"

	"github.com/helmoperator/helm-operator/test/rig"
)

// fluxObject is spelt out, since the cluster now has two kinds named HelmRelease.
const fluxObject = "helmreleases.helm.toolkit.fluxcd.io/hello"

// directSources lets Flux 2's HelmReleases work without source-controller.
const directSources = "--flux-sources=direct"

func fluxManifest(url string) string {
	return fmt.Sprintf(`apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: charts
spec:
  interval: 2s
  url: %s
  ref: {branch: master}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: hello
spec:
  interval: 10m
  chart:
    spec:
      chart: charts/hello
      sourceRef: {kind: GitRepository, name: charts}
  values: {greeting: hello from Flux 2}
`, url)
}

func (s *stage) installFluxV2() error {
	flags := []string{"--apis=flux-v1,flux-v2", directSources}
	fmt.Printf("Installing Flux's CRDs, and restarting the operator with %s %s.\nNone of Flux's controllers runs.\n", flags[0], flags[1])
	s.operator.Terminate()
	s.operator.Args = append(s.operator.Args, flags...)
	if err := s.cluster.InstallFluxCRDs(s.ctx); err != nil {
		return err
	}
	if err := s.operator.Start(s.ctx); err != nil {
		return err
	}
	fmt.Print(indent(fluxManifest(s.repo.URL)))
	return inOrder(
		s.kubectl(fluxManifest(s.repo.URL), "apply", "-f", "-"),
		s.kubectl("", "wait", "--for=condition=Ready", "--timeout=2m", fluxObject),
		s.flux("get", "helmreleases"),
		s.expect("the greeting", "hello from Flux 2", "configmap/hello", "{.data.greeting}"))
}

func (s *stage) upgradeFluxV2() error {
	commit, err := s.repo.Commit(rig.SampleChart().AtVersion("0.2.0").Under("charts/hello"))
	if err != nil {
		return err
	}
	fmt.Printf("Committed %.7s, which raises the chart's version to 0.2.0.\n", commit)
	return inOrder(
		s.expect("the released version", "0.2.0 deployed", fluxObject, "{.status.history[0].chartVersion} {.status.history[0].status}"),
		s.flux("reconcile", "helmrelease", "hello"),
		s.flux("get", "helmreleases"),
		s.kubectl("", "delete", "--timeout=2m", fluxObject),
		s.expect("workloads and Helm records", "", "deployments,configmaps,secrets", "{.items[*].metadata.name}"))
}

func (s *stage) flux(args ...string) func() error {
	args = append(args, "--namespace=default")
	return show("flux", args, func() (string, error) { return s.cluster.Flux(args...) })
}
