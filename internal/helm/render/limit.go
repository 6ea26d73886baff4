package render

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Limit is something of which a render may use only so much.
type Limit string

// The limits.
const (
	// TimeLimit is Options.Timeout.
	TimeLimit Limit = "time"
	// MemoryLimit is Options.Memory.
	MemoryLimit Limit = "memory"
	// StackLimit is the part of Options.Memory that nested calls may take.
	StackLimit Limit = "stack"
	// SystemLimit is the memory of the container or machine: the child was killed from outside.
	SystemLimit Limit = "system memory"
	// OutputLimit is the size of the manifest, hooks and notes together.
	OutputLimit Limit = "output"
	// LookupLimit is the number of calls of `lookup`.
	LookupLimit Limit = "lookups"
)

// Error lets a Limit be returned as the reason why a child was stopped.
func (l Limit) Error() string { return "the limit on " + string(l) + " was exceeded" }

// isMemory reports whether a child with more memory might get further.
func (l Limit) isMemory() bool { return l == MemoryLimit || l == StackLimit || l == SystemLimit }

// LimitError says that a chart needs more than a render may use.
type LimitError struct {
	// Chart is the chart's name and version.
	Chart string
	Limit Limit
	// Timeout and Memory are the Renderer's settings.
	Timeout time.Duration
	Memory  int64
}

func (e *LimitError) Error() string {
	memory := resource.NewQuantity(e.Memory, resource.BinarySI)
	var problem string
	switch e.Limit {
	case TimeLimit:
		problem = fmt.Sprintf("did not render within %s: look for a loop that never ends, or raise --render-timeout", e.Timeout)
	case MemoryLimit:
		problem = fmt.Sprintf("needs more than %s of memory to render: look for a loop or a recursion that never ends, or raise --render-memory", memory)
	case StackLimit:
		problem = fmt.Sprintf("recurses too deeply to render in %s of memory: look for a template or value that refers to itself, or raise --render-memory", memory)
	case SystemLimit:
		problem = fmt.Sprintf("was being rendered by a process that was killed, probably for lack of memory: give the operator more memory, or lower --render-memory from %s", memory)
	case OutputLimit:
		problem = fmt.Sprintf("renders more than %d MiB, which is too much for a release's record: split it into several releases", maxReply>>20)
	case LookupLimit:
		problem = fmt.Sprintf("calls lookup more than %d times in one render: look for a loop that never ends", maxLookups)
	}
	return "chart " + e.Chart + " " + problem
}
