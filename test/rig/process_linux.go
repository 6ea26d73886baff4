package rig

import "syscall"

// childAttributes keeps Ctrl-C from reaching a child before its orderly stop,
// and takes the child along if a test binary dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
