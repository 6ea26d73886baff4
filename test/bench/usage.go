package main

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"github.com/helmoperator/helm-operator/test/rig"
)

// usage measures the operator together with the child processes in which it renders.
type usage struct {
	operator *rig.Process

	mu sync.Mutex
	// childrenPeak is the most that the children have had together, in bytes.
	childrenPeak int64
}

// watchUsage samples the children's memory until the operator ends. A child's peak can
// be read only while it lives, which is a minute after its last render.
func watchUsage(operator *rig.Process) *usage {
	u := &usage{operator: operator}
	go func() {
		for !operator.Ended() {
			_ = u.sampleChildren() // peakMemory takes a sample too, and reports its error.
			time.Sleep(250 * time.Millisecond)
		}
	}()
	return u
}

// cpu returns the processor time of the operator, and of its children, living or ended.
func (u *usage) cpu() (time.Duration, error) {
	operator, err := procfs.NewProc(u.operator.PID())
	if err != nil {
		return 0, err
	}
	for {
		before, err := operator.Stat()
		if err != nil {
			return 0, err
		}
		children, err := u.children()
		if err != nil {
			return 0, err
		}
		after, err := operator.Stat()
		if err != nil {
			return 0, err
		}
		if after.CUTime+after.CSTime != before.CUTime+before.CSTime {
			// A child has ended meanwhile, and could be counted twice.
			continue
		}
		// CPUTime converts from the kernel's ticks.
		seconds := after.CPUTime() + procfs.ProcStat{UTime: uint(after.CUTime), STime: uint(after.CSTime)}.CPUTime()
		for _, child := range children {
			seconds += child.CPUTime()
		}
		return time.Duration(seconds * float64(time.Second)), nil
	}
}

// peakMemory adds the operator's peak to that of its children, as if both came at once.
func (u *usage) peakMemory() (int64, error) {
	if err := u.sampleChildren(); err != nil {
		return 0, err
	}
	own, err := u.operator.PeakMemory()
	u.mu.Lock()
	defer u.mu.Unlock()
	return own + u.childrenPeak, err
}

// residentMemory is what the operator has now, and the peak of any child that still lives.
func (u *usage) residentMemory() (int64, error) {
	operator, err := procfs.NewProc(u.operator.PID())
	if err != nil {
		return 0, err
	}
	status, statusErr := operator.NewStatus()
	children, err := u.children()
	total := int64(status.VmRSS)
	for _, child := range children {
		total += privatePeak(child.PID)
	}
	return total, errors.Join(statusErr, err)
}

func (u *usage) sampleChildren() error {
	children, err := u.children()
	var total int64
	for _, child := range children {
		total += privatePeak(child.PID)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.childrenPeak = max(u.childrenPeak, total)
	return err
}

// privatePeak returns a child's peak resident size without the pages that it shares. Those
// are the program's code, which is in memory once and counts for the operator already.
// It is 0 for a child that has just ended, or that is still a fork of the operator.
func privatePeak(pid int) int64 {
	child, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	args, _ := child.CmdLine()
	status, statusErr := child.NewStatus()
	pages, pagesErr := child.ProcSMapsRollup()
	if !slices.Equal(args, []string{"helm-operator-render"}) || statusErr != nil || pagesErr != nil {
		return 0
	}
	return int64(status.VmHWM) - int64(pages.SharedClean+pages.SharedDirty)
}

func (u *usage) children() (children []procfs.ProcStat, err error) {
	all, err := procfs.AllProcs()
	for _, process := range all {
		// Any process may end between the listing and this read.
		if stat, err := process.Stat(); err == nil && stat.PPID == u.operator.PID() {
			children = append(children, stat)
		}
	}
	return children, err
}
