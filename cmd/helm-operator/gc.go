package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// gcHeadroom is how far the heap may grow between two collections, as long as that is between half
// of the live heap and all of it. A small heap so keeps Go's default, which costs half as much
// processor time. A large one grows by less, since memory is what a mostly idle daemon is charged for.
const gcHeadroom = 24 << 20

// gcPercentFor returns the value of GOGC for a live heap of so many bytes.
func gcPercentFor(live uint64) int {
	return int(min(max(100*gcHeadroom/max(live, 1), 50), 100))
}

// paceGC keeps GOGC in step with the live heap, until ctx ends.
func paceGC(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for present := 0; ; {
		metrics.Read(live)
		// Setting it pauses the program, so that is not done without need.
		if wanted := gcPercentFor(live[0].Value.Uint64()); wanted != present {
			debug.SetGCPercent(wanted)
			present = wanted
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
