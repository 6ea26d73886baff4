package parity

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmoperator/helm-operator/test/rig"
)

// helmVersion is a value of spec.helmVersion, and names the CLI to compare with.
type helmVersion string

const helm3, helm4 helmVersion = "v3", "v4"

func (v helmVersion) major() string { return strings.TrimPrefix(string(v), "v") }

func (v helmVersion) program() (string, error) {
	if v == helm4 {
		return rig.Program("helm4")
	}
	return rig.Program("helm")
}

// writeFlags make the CLI write objects as the operator does. serverSide is false for a
// rollback to a revision that was applied client-side.
func (v helmVersion) writeFlags(force, serverSide bool) []string {
	switch {
	case v == helm3:
		return []string{fmt.Sprint("--force=", force)}
	case force || !serverSide:
		return []string{"--server-side=false", fmt.Sprint("--force-replace=", force)}
	}
	return []string{"--server-side=true", "--force-conflicts"}
}

// The functions of this file and the next return a failure, which is what a
// program says when it cannot carry out a step, and an error, which is trouble
// with the test itself.

// helm runs the Helm CLI on the twin's release.
func (t *twin) helm(verb, stdin string, args ...string) (failure string, err error) {
	program, err := t.version.program()
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	command := t.cluster.Prepare(program, append([]string{verb, releaseName, "--namespace=" + t.name, "--timeout=" + rig.Patience.String()}, args...)...)
	// Both save CPU. Helm exits before its memory matters.
	command.Env = append(command.Env, "GOGC=off", "GOMAXPROCS=1")
	if t.hadCRD {
		// All runs share one discovery cache, which may still list a kind that has gone.
		command.Env = append(command.Env, "KUBECACHEDIR="+os.DevNull)
	}
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	err = command.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		failure, err = t.neutral(cmp.Or(strings.TrimSpace(stderr.String()), err.Error())), nil
	}
	if err != nil {
		return "", err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.helmRuns++
	t.helmCPU += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return failure, nil
}

// releaseWithHelm runs the commands that mean the same as the step's HelmRelease.
// What follows a failure is done only if the operator failed too. Otherwise the
// failure is the difference, and the rest would only hide it.
func (t *twin) releaseWithHelm(s step, operatorFailed bool) (failure string, err error) {
	archive, err := t.publish(s.chart)
	if err != nil {
		return "", err
	}
	before := t.state
	verb, args := "upgrade", append(t.version.writeFlags(s.force, true), archive, "--values=-", "--disable-openapi-validation")
	switch {
	case before.records.deployed() == nil:
		verb, args = "install", append(args, "--replace")
	case s.reuseValues:
		args = append(args, "--reuse-values")
	default:
		args = append(args, "--reset-values")
	}
	failure, err = t.helm(verb, toJSON(s.values), args...)
	if failure == "" || err != nil || !operatorFailed {
		return failure, err
	}
	now, err := t.readRecords()
	if err != nil || len(now) == len(before.records) || !now.latest().is(helmrelease.StatusFailed) {
		return failure, err
	}
	var second string
	if verb == "upgrade" && s.rollback {
		good := before.records.deployed()
		second, err = t.helm("rollback", "", append(t.version.writeFlags(s.force, good.isServerSide()), fmt.Sprint(good.Version))...)
	} else if len(before.records) == 0 {
		second, err = t.cleanUp(now.latest(), before)
	}
	return strings.TrimSpace(failure + "\n" + second), err
}

// cleanUp does what --atomic does after a failed install, without the wait that it implies. It
// does nothing if the uninstall would delete an object that was there before the install.
func (t *twin) cleanUp(install *record, before state) (failure string, err error) {
	for id, stated := range install.manifest {
		if before.objects[id] == nil || stated.isKept() || id.kind == kindCRD {
			continue
		}
		// Under server-side apply the install may have taken the annotation off.
		live, err := t.get(id)
		if err != nil || live == nil || live.GetAnnotations()[keepAnnotation] != "keep" {
			return "", err
		}
	}
	return t.helm("uninstall", "")
}

func (t *twin) uninstallWithHelm() (failure string, err error) {
	if len(t.state.records) == 0 {
		return "", nil
	}
	return t.helm("uninstall", "")
}

// publish puts the chart into a Helm repository of its own, and returns its file.
func (t *twin) publish(c chart) (string, error) {
	archive, err := c.archive(t.name)
	if err != nil {
		return "", err
	}
	dir, file := filepath.Join(t.dir, "charts", t.name, c.semver()), chartName+".tgz"
	index := tree{"apiVersion": "v1", "entries": tree{chartName: []any{tree{"name": chartName, "version": c.semver(), "urls": []any{file}}}}}
	if _, err := os.Stat(dir); err == nil {
		return filepath.Join(dir, file), nil
	}
	return filepath.Join(dir, file), rig.Files{file: string(archive), "index.yaml": toJSON(index)}.Write(dir)
}
