package main

import (
	"math"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestMemoryLimit(t *testing.T) {
	const v1, v2, unset = "sys/fs/cgroup/memory/memory.limit_in_bytes", "sys/fs/cgroup/memory.max", math.MaxInt64
	for _, row := range []struct {
		goLimit    int64
		file, text string
		want       int64
	}{
		{unset, v2, "max\n", 0},
		{unset, v1, "9223372036854771712\n", 0},
		{unset, v2, "536870912\n", 512 << 20},
		{unset, v1, "536870912\n", 512 << 20},
		{256 << 20, v2, "536870912\n", 256 << 20},
		{1 << 30, v2, "536870912\n", 512 << 20},
		{1 << 30, "other", "1", 1 << 30},
	} {
		require.Equal(t, row.want, memoryLimit(row.goLimit, fstest.MapFS{row.file: {Data: []byte(row.text)}}), row)
	}
}
