//go:build !linux

package rig

import "syscall"

// childAttributes keeps Ctrl-C from reaching a child before its orderly stop.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
