package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Process is a child process whose output goes to a file.
type Process struct {
	command *exec.Cmd
	logFile string
	exited  chan struct{}
}

// StartProcess runs a command in the background.
func StartProcess(command *exec.Cmd, logFile string) (*Process, error) {
	out, err := os.Create(logFile)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	command.Stdout, command.Stderr, command.SysProcAttr = out, out, cmp.Or(command.SysProcAttr, childAttributes())
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, logFile: logFile, exited: make(chan struct{})}
	go func() {
		_ = command.Wait() // The exit code is read from ProcessState.
		close(p.exited)
	}()
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Log returns what the process has printed.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

// Kill ends the process with SIGKILL.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

// Terminate sends SIGTERM and returns the exit code.
func (p *Process) Terminate() int { return p.end(syscall.SIGTERM) }

// Freeze stops the process as a stalled node would, until thaw is called.
func (p *Process) Freeze() (thaw func()) {
	_ = p.command.Process.Signal(syscall.SIGSTOP)
	return func() { _ = p.command.Process.Signal(syscall.SIGCONT) }
}

// Ended reports whether the process has exited.
func (p *Process) Ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *Process) end(signal os.Signal) int {
	_ = p.command.Process.Signal(signal) // It may have ended already.
	<-p.exited
	return p.command.ProcessState.ExitCode()
}

// Await is Until, cut short if the process ends.
func (p *Process) Await(ctx context.Context, check func() error) error {
	return Until(ctx, func() error {
		if !p.Ended() {
			return check()
		}
		log := p.Log()
		return Hopeless{fmt.Errorf("%s ended early:\n%s", p.command.Path, log[max(0, len(log)-2000):])}
	})
}

// FreeAddress returns a loopback address for a program that cannot pick its
// own. The port is below the ephemeral range, where no connection can take it
// before the program does, or while it restarts.
func FreeAddress() (string, error) {
	for range 100 {
		address := "127.0.0.1:" + strconv.Itoa(10000+rand.IntN(22000))
		if listener, err := net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("found no free port")
}
