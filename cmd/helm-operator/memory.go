package main

import (
	"io/fs"
	"math"
	"strconv"
	"strings"
)

// memoryLimit returns the lower of GOMEMLIMIT, as Go has read it, and the limit of the container's
// cgroup under root. It is zero if neither is set.
func memoryLimit(goLimit int64, root fs.FS) int64 {
	limit := goLimit
	for _, file := range []string{"sys/fs/cgroup/memory.max", "sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := fs.ReadFile(root, file) // A container has the file of cgroup v2 or that of v1.
		if bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			limit = min(limit, bytes)
		}
	}
	// Go and cgroup v1 both say "no limit" with a number near the largest.
	if limit > math.MaxInt64/2 {
		return 0
	}
	return limit
}
