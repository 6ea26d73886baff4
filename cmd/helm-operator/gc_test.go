package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALargeHeapGrowsByLess(t *testing.T) {
	for mebibytes, want := range map[uint64]int{0: 100, 10: 100, 24: 100, 32: 75, 48: 50, 4000: 50} {
		assert.Equal(t, want, gcPercentFor(mebibytes<<20), "%d MiB", mebibytes)
	}
}
