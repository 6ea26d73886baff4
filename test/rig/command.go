package rig

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Command runs one of the operator's commands against the cluster, as a user would.
func (c *Cluster) Command(binary, stdin string, args ...string) (Result, error) {
	var stdout, stderr bytes.Buffer
	command := c.Prepare(binary, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := command.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		err = nil
	}
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}, err
}

// Prepare returns a command that knows the cluster, and nothing of the user's.
func (c *Cluster) Prepare(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	// A home of its own keeps the user's caches, plugins and repositories out.
	command.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + filepath.Join(c.dir, "home"), "GOGC=" + os.Getenv("GOGC")}
	return command
}
