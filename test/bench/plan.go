package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/test/rig"
)

// plan times `plan --offline` on a repository that has the chart and a file for each of 200 releases.
// It needs no cluster.
func (b *bench) plan() error {
	dir, err := os.MkdirTemp("", "helm-operator-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := rig.NewGitServer(dir)
	if err != nil {
		return err
	}
	repo, err := server.NewRepo("fleet")
	if err != nil {
		return err
	}
	files := chart(0).Under(chartPath).With(rig.Files{"values.json": values})
	for i := range small {
		files[planFile(i)] = planManifest(i, values)
	}
	if _, err := repo.Commit(files); err != nil {
		return err
	}
	if _, err := repo.Git("remote", "add", "origin", planURL); err != nil {
		return err
	}

	oneChange := rig.Files{planFile(0): planManifest(0, `{"replicaCount": 7}`)}
	one, err := b.timePlan(repo.Dir, oneChange, fmt.Sprintf("1 to upgrade, %d unchanged", small-1))
	if err != nil {
		return err
	}
	all, err := b.timePlan(repo.Dir, chart(1).Under(chartPath), fmt.Sprintf("%d to upgrade\n", small))
	if err != nil {
		return err
	}
	helm, err := timeHelmTemplate(repo.Dir)
	if err != nil {
		return err
	}
	fmt.Printf("plan of %d releases: one changed %.2f s, all changed %.2f s; helm template twice for each %.1f s\n", small, one.Seconds(), all.Seconds(), helm.Seconds())
	b.judge("Plan of one changed release among 200, s", one.Seconds(), 3)
	b.judge("Plan of 200 changed releases / helm template twice for each", all.Seconds()/helm.Seconds(), 1.0/5)
	return nil
}

// planURL is never fetched from: it only tells that the chart is in the work tree.
const planURL = "https://git.example.com/platform/fleet"

func planFile(i int) string { return "apps/" + releaseName(i) + ".yaml" }

func planManifest(i int, inlineValues string) string {
	hr := helmRelease(releaseName(i), planURL, chartPath)
	hr.APIVersion, hr.Kind, hr.Spec.Values.Raw = "helm.fluxcd.io/v1", "HelmRelease", []byte(inlineValues)
	text, _ := yaml.Marshal(hr) // It has nothing but text and JSON.
	return string(text)
}

// timePlan changes the work tree, and returns the median of three plans that each say what is wanted.
func (b *bench) timePlan(dir string, change rig.Files, want string) (time.Duration, error) {
	if err := change.Write(dir); err != nil {
		return 0, err
	}
	var times []time.Duration
	for range 3 {
		command := exec.CommandContext(b.ctx, b.binary, "plan", "-n", namespace, "-f", filepath.Join(dir, "apps"), "--offline", "--base=HEAD", "--cache-dir=")
		started := time.Now()
		out, err := command.CombinedOutput()
		times = append(times, time.Since(started))
		if !strings.Contains(string(out), want) {
			return 0, errors.Join(err, fmt.Errorf("the plan does not say %q:\n%.2000s", want, out))
		}
	}
	slices.Sort(times)
	return times[1], nil
}

// timeHelmTemplate renders each release twice, one process after another, as a script that diffs the two sides would.
func timeHelmTemplate(dir string) (time.Duration, error) {
	helm, err := rig.Program("helm")
	if err != nil {
		return 0, err
	}
	started := time.Now()
	for i := range 2 * small {
		out, err := exec.Command(helm, "template", releaseName(i/2), filepath.Join(dir, chartPath), "--values", filepath.Join(dir, "values.json")).CombinedOutput()
		if err != nil {
			return 0, fmt.Errorf("helm template: %w: %s", err, out)
		}
	}
	return time.Since(started), nil
}
