package guides

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/helmoperator/helm-operator/test/rig"
)

// shell runs commands one by one. As at a terminal, the working directory and
// the last exit code carry over from one to the next.
type shell struct {
	dir      string
	env      []string
	exitCode int
	// dirFile is where each command leaves its working directory.
	dirFile string
}

// run returns what a command printed on both of its streams.
func (s *shell) run(ctx context.Context, line string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, rig.Patience)
	defer cancel()
	script := fmt.Sprintf("trap 'pwd > \"$0\"' EXIT\n(exit %d)\n%s", s.exitCode, line)
	command := exec.CommandContext(ctx, "sh", "-c", script, s.dirFile)
	var output bytes.Buffer
	command.Dir, command.Env, command.Stdout, command.Stderr = s.dir, s.env, &output, &output
	command.WaitDelay = time.Second
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return output.String(), err
	}
	dir, err := os.ReadFile(s.dirFile)
	s.dir, s.exitCode = strings.TrimSpace(string(dir)), command.ProcessState.ExitCode()
	return output.String(), errors.Join(err, ctx.Err())
}
