package render

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"
)

const (
	// exitOutOfMemory is the exit code of a child that has found itself above its limit.
	exitOutOfMemory = 75
	// memoryInterval is short enough that a template can fill only some MiB between two looks.
	memoryInterval = 5 * time.Millisecond
	// residentInterval is how often the parent looks too.
	residentInterval = 20 * time.Millisecond
)

// memoryWatch ends a child that holds more memory than it may.
//
// It asks the Go runtime, which counts an allocation before the first byte of it is
// written. A limit set with setrlimit would not do: macOS does not enforce it, and on
// Linux it counts address space, of which Go and the race detector reserve far more
// than they use.
type memoryWatch struct {
	limit  uint64
	ticker *time.Ticker
	// held is for stop. The watching goroutine has a gauge of its own.
	held func() uint64
}

// limitMemory applies a limit to this process. The watch looks only between start and stop.
func limitMemory(limit int64) *memoryWatch {
	// Garbage is collected well before it would count against the limit.
	debug.SetMemoryLimit(limit / 4 * 3)
	// A stack grows by being copied into one of twice the size, and the watch may not run meanwhile.
	debug.SetMaxStack(int(limit / 4))
	// If Linux has to kill a process for memory, it should take this one and not the parent.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)

	w := &memoryWatch{limit: uint64(limit), ticker: time.NewTicker(memoryInterval), held: newMemoryGauge()}
	w.ticker.Stop()
	held := newMemoryGauge()
	go func() {
		for range w.ticker.C {
			if held() > w.limit {
				os.Exit(exitOutOfMemory)
			}
		}
	}()
	return w
}

func (w *memoryWatch) start() { w.ticker.Reset(memoryInterval) }

// stop also returns to the system what a large job has left behind. It would count
// against the next job.
func (w *memoryWatch) stop() {
	w.ticker.Stop()
	if w.held() > w.limit/2 {
		debug.FreeOSMemory()
	}
}

// newMemoryGauge returns a function that tells the bytes that the process holds. It does
// not allocate: after a huge allocation, Go stops whoever makes another one until the
// garbage collector has caught up, and the template would fill its memory meanwhile.
func newMemoryGauge() func() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	// The first read sets up the runtime's tables.
	metrics.Read(samples)
	return func() uint64 {
		metrics.Read(samples)
		return samples[0].Value.Uint64() - samples[1].Value.Uint64()
	}
}

// isFarAbove is the parent's look at a child's memory. It backs up the child's own watch,
// which cannot run while the garbage collector has paused the program and waits for a
// template that is copying a huge value. It needs Linux's /proc, and otherwise says no.
func isFarAbove(pid int, limit int64) bool {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return false
	}
	var size, resident, shared int64
	_, err = fmt.Sscan(string(text), &size, &resident, &shared)
	// The margin is for the program's static data, which the runtime does not count.
	const margin = 16 << 20
	return err == nil && (resident-shared)*int64(os.Getpagesize()) > limit+margin && !hasRaceDetector()
}

// hasRaceDetector reports whether the program keeps a shadow of its memory, several times as large.
func hasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
