package render

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAChildIsKeptWithItsChartsUntilItIsIdle(t *testing.T) {
	t.Parallel()
	now := stoppedClock()
	r, shop := newRenderer(t, Options{Clock: now}), notes("{{ .Release.Name }}")
	request := install(t, Input{Chart: shop})
	// sent renders, and reports whether the chart had to be sent for that.
	sent := func() bool {
		before := shop.loads.Load()
		require.Equal(t, "web", mustRender(t, r, request).Notes)
		return shop.loads.Load() > before
	}
	require.True(t, sent())
	require.False(t, sent())

	// A child keeps only so many bytes of charts.
	mustRender(t, r, install(t, Input{Chart: chartOf(files{"large": strings.Repeat("a", maxKeptCharts)})}))
	require.True(t, sent())

	// One that is killed from outside is replaced.
	killed := r.ordinary.idleChildren()[0]
	require.NoError(t, killed.command.Process.Kill())
	<-killed.exited
	require.True(t, sent())

	children := r.ordinary.idleChildren()
	require.Len(t, children, 1)
	now.Step(idleTime)
	// A signal would still reach a zombie.
	eventually(t, func() bool { return syscall.Kill(children[0].command.Process.Pid, 0) != nil })
}

func TestCloseEndsJobsAndChildren(t *testing.T) {
	t.Parallel()
	r := New(Options{})
	mustRender(t, r, install(t, Input{Chart: notes("")}))
	child := r.ordinary.idleChildren()[0]
	var started atomic.Int32
	request := counting(install(t, Input{Chart: notes(announce + endless)}), &started)
	done := make(chan error, 1)
	go func() { _, err := r.Render(t.Context(), request); done <- err }()
	eventually(t, func() bool { return started.Load() == 1 })

	r.Close()
	require.True(t, child.hasExited())
	require.ErrorIs(t, <-done, context.Canceled)
	_, err := r.Render(t.Context(), request)
	require.ErrorIs(t, err, errClosed)
}

func TestAChildGetsNoneOfTheParentsCredentials(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
	t.Setenv("TZ", "UTC")
	r := newRenderer(t, Options{})
	mustRender(t, r, install(t, Input{Chart: notes("")}))
	environment := r.ordinary.idleChildren()[0].command.Environ()
	assert.Contains(t, environment, "TZ=UTC")
	assert.NotContains(t, fmt.Sprint(environment), "hunter2")
}

// parentVariable makes the test binary a parent whose child is in an endless render.
const parentVariable = "RENDER_TEST_PARENT"

func TestABusyChildEndsWhenItsParentIsKilled(t *testing.T) {
	if os.Getenv(parentVariable) != "" {
		r := New(Options{Timeout: time.Hour})
		request := install(t, Input{Chart: notes(announce + endless)})
		request.Lookup = func(context.Context, string, string, string, string) (map[string]any, error) {
			fmt.Println("rendering")
			return nil, nil
		}
		mustRender(t, r, request)
	}
	t.Parallel()
	// Parent and child inherit the writing end, so the pipe closes when both have ended.
	ended, held, err := os.Pipe()
	require.NoError(t, err)
	defer ended.Close()
	parent := exec.CommandContext(t.Context(), ownProgram, "-test.run=^"+t.Name()+"$")
	parent.Env = []string{parentVariable + "=1"}
	// The child's own pipe replaces the first of these.
	parent.ExtraFiles = []*os.File{held, held}
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	require.NoError(t, held.Close())
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "rendering\n", line)

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	require.NoError(t, ended.SetReadDeadline(time.Now().Add(patience)))
	_, err = ended.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)
}
