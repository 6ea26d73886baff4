//go:build !linux

package rig

import (
	"errors"
	"syscall"
	"time"
)

// childAttributes keeps Ctrl-C from reaching a child before its orderly stop.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// PeakMemory stops the process, and returns the most bytes that it had resident,
// in the unit that macOS uses.
func (p *Process) PeakMemory() (int64, error) {
	p.Terminate()
	return p.command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss, nil
}

// CPU needs /proc.
func (p *Process) CPU() (time.Duration, error) { return 0, errors.ErrUnsupported }
