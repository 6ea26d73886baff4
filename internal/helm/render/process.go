package render

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/utils/clock"
)

const (
	// maxReply bounds what the parent reads of a child. A release's record holds 1 MiB
	// after compression, and real manifests compress to about a tenth.
	maxReply = 16 << 20
	// maxKeptCharts bounds the bytes of the charts that one child keeps.
	maxKeptCharts = 16 << 20
	// startTimeout is generous, because a start does not depend on any chart.
	startTimeout = time.Minute
)

// process is the parent's handle on a child. It is used by one job at a time.
type process struct {
	clock    clock.Clock
	memory   int64
	command  *exec.Cmd
	requests *os.File
	replies  *os.File
	buffered *bufio.Reader
	// exited is closed once the child has ended and been waited for. Only then may output be read.
	exited chan struct{}
	output firstBytes

	// charts holds the keys of the charts that the child keeps, and chartBytes their size.
	charts     map[string]bool
	chartBytes int
}

// startProcess starts a child that may use so many bytes, and waits until it is ready.
func startProcess(ctx context.Context, timers clock.Clock, memory int64) (*process, error) {
	p := &process{clock: timers, memory: memory, exited: make(chan struct{}), charts: map[string]bool{}}
	err := p.start()
	if err == nil {
		_, err = p.exchange(ctx, nil, startTimeout)
	}
	if err == nil {
		return p, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// The cause is not wrapped, or it would pass for a limit that a chart has exceeded.
	return nil, errors.New("cannot start a process to render in: " + err.Error())
}

func (p *process) start() error {
	childsRequests, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childsRequests.Close()
	replies, childsReplies, err := os.Pipe()
	if err != nil {
		return errors.Join(err, requests.Close())
	}
	defer childsReplies.Close()

	p.requests, p.replies, p.buffered = requests, replies, bufio.NewReader(replies)
	p.command = &exec.Cmd{
		Path: ownProgram, Args: []string{"helm-operator-render"}, Env: childEnvironment(p.memory),
		Stdin: childsRequests, Stdout: &p.output, Stderr: &p.output, ExtraFiles: []*os.File{childsReplies},
	}
	if err := p.command.Start(); err != nil {
		return errors.Join(err, requests.Close(), replies.Close())
	}
	go func() {
		_ = p.command.Wait() // causeOfExit reads the outcome.
		close(p.exited)
	}()
	return nil
}

// ownProgram is found at the start, while the working directory is that of os.Args.
var ownProgram = findOwnProgram()

func findOwnProgram() string {
	// On Linux this is the running program even after its file has been replaced or deleted.
	const running = "/proc/self/exe"
	if _, err := os.Stat(running); err == nil {
		return running
	}
	program, err := os.Executable()
	if err != nil {
		// Linux without /proc. If this fails too, starting a child reports it.
		program, _ = exec.LookPath(os.Args[0])
	}
	program, _ = filepath.Abs(program)
	return program
}

func childEnvironment(memory int64) []string {
	// A template takes one thread, and the garbage collector can spin on another while it
	// waits for the template. The third is for the watches on memory and on the parent.
	environment := []string{fmt.Sprintf("%s=%d", childVariable, memory), "GOMAXPROCS=3", "GOTRACEBACK=none"}
	// Templates can print the local time, and GODEBUG selects FIPS mode for their keys.
	for _, name := range []string{"TZ", "ZONEINFO", "GODEBUG"} {
		if value, isSet := os.LookupEnv(name); isSet {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

// kill ends the child and returns when it is gone. It may be called again.
func (p *process) kill() {
	_ = p.command.Process.Kill() // It fails only for a child that has ended.
	<-p.exited
	_, _ = p.requests.Close(), p.replies.Close()
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// addChart puts the chart into a job, unless the child has it.
func (p *process) addChart(j *job, encode func() ([]byte, error)) error {
	if p.charts[j.ChartKey] {
		return nil
	}
	encoded, err := encode()
	if err != nil {
		return err
	}
	if p.chartBytes+len(encoded) > maxKeptCharts {
		j.ForgetCharts, p.chartBytes = true, 0
		clear(p.charts)
	}
	j.Chart, p.charts[j.ChartKey] = encoded, true
	p.chartBytes += len(encoded)
	return nil
}

// exchange sends a message, unless it is nil, and waits for the reply. If it returns an
// error, the child is gone.
func (p *process) exchange(ctx context.Context, message any, timeout time.Duration) (*reply, error) {
	var answer reply
	done := make(chan error, 1)
	go func() { done <- p.sendAndReceive(message, &answer) }()
	timer := p.clock.NewTimer(timeout)
	defer timer.Stop()
	ticker := time.NewTicker(residentInterval)
	defer ticker.Stop()

	var cause error
	for cause == nil {
		select {
		case err := <-done:
			if err != nil {
				p.kill()
				return nil, p.causeOfExit(err)
			}
			return &answer, nil
		case <-timer.C():
			cause = TimeLimit
		case <-ticker.C:
			if isFarAbove(p.command.Process.Pid, p.memory) {
				cause = MemoryLimit
			}
		case <-ctx.Done():
			cause = context.Cause(ctx)
		}
	}
	p.kill()
	<-done
	return nil, cause
}

func (p *process) sendAndReceive(message any, answer *reply) error {
	if message != nil {
		if err := send(p.requests, message); err != nil {
			return err
		}
	}
	encoded, err := receive(p.buffered, maxReply)
	if err != nil {
		return err
	}
	return decoding.Unmarshal(encoded, answer)
}

// causeOfExit explains a failed exchange, once the child is gone. A child's pipes close
// only when it exits, so one that has closed them still has its own exit status.
func (p *process) causeOfExit(err error) error {
	state, output := p.command.ProcessState, string(p.output)
	status, _ := state.Sys().(syscall.WaitStatus)
	switch {
	case errors.Is(err, errMessageTooLarge):
		return OutputLimit
	case !isClosedPipe(err):
		return err
	case strings.Contains(output, "stack overflow"):
		return StackLimit
	case state.ExitCode() == exitOutOfMemory, strings.Contains(output, "out of memory"):
		return MemoryLimit
	case status.Signal() == syscall.SIGKILL:
		return SystemLimit
	}
	firstLine, _, _ := strings.Cut(output, "\n")
	return fmt.Errorf("the process that renders ended with %s: %s", state, firstLine)
}

func isClosedPipe(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EPIPE)
}

// firstBytes keeps the start of a child's output, where Go says why a program has crashed.
type firstBytes []byte

func (b *firstBytes) Write(text []byte) (int, error) {
	const most = 4 << 10
	*b = append(*b, text[:min(len(text), most-len(*b))]...)
	return len(text), nil
}
