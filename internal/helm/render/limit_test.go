package render

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// counting makes a request count its lookups.
func counting(request Request, lookups *atomic.Int32) Request {
	request.Lookup = func(context.Context, string, string, string, string) (map[string]any, error) {
		lookups.Add(1)
		return nil, nil
	}
	return request
}

// stoppedClock never fires a timer, so that no test depends on how fast the machine is.
func stoppedClock() *clocktesting.FakeClock { return clocktesting.NewFakeClock(time.Now()) }

func TestATemplateThatNeedsTooMuchMemoryFailsAlone(t *testing.T) {
	for name, template := range map[string]string{
		"a value that refers to itself": `{{ tpl .Values.self . }}`,
		"a template that calls itself":  `{{ define "a" }}{{ if 1 }}{{ with 1 }}{{ template "a" }}{{ end }}{{ end }}{{ end }}{{ template "a" }}`,
		"a map that contains itself":    `{{ $a := dict }}{{ $_ := set $a "a" $a }}{{ $a }}`,
		"text that keeps doubling":      `{{ $a := "a" }}{{ range until 60 }}{{ $a = print $a $a }}{{ end }}`,
		"one huge text":                 `{{ repeat 2000000000 "a" | sha1sum }}`,
		"one huge list":                 `{{ until 300000000 | len }}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRenderer(t, Options{Memory: MinMemory, Clock: stoppedClock()})
			_, err := r.Render(t.Context(), install(t, Input{Chart: notes(template), Values: map[string]any{"self": template}}))
			requireLimit(t, err, MemoryLimit, StackLimit)
			require.Regexp(t, `^chart shop 1.0.0 .* 64Mi of memory.* --render-memory$`, err.Error())
		})
	}
}

func TestALargeChartGetsTheWholeMemory(t *testing.T) {
	t.Parallel()
	r := newRenderer(t, Options{Memory: 256 << 20, Clock: stoppedClock()})
	var attempts atomic.Int32
	request := counting(install(t, Input{Chart: notes(announce + `{{ $a := repeat 70000000 "a" }}{{ range until 300000 }}{{ end }}{{ len $a }}`)}), &attempts)
	require.Equal(t, "70000000", mustRender(t, r, request).Notes)
	require.EqualValues(t, 2, attempts.Load())
}

func TestOutputIsLimited(t *testing.T) {
	t.Parallel()
	r := newRenderer(t, Options{Memory: 4 << 30, Clock: stoppedClock()})
	_, err := r.Render(t.Context(), install(t, Input{Chart: notes(`{{ repeat 17000000 "a" }}`)}))
	requireLimit(t, err, OutputLimit)
}

func TestLookupsAreLimited(t *testing.T) {
	t.Parallel()
	var lookups atomic.Int32
	request := counting(install(t, Input{Chart: notes(`{{ range until 100000 }}` + announce + `{{ end }}`)}), &lookups)
	_, err := newRenderer(t, Options{}).Render(t.Context(), request)
	requireLimit(t, err, LookupLimit)
	require.EqualValues(t, maxLookups, lookups.Load())
}

func TestAnEndlessTemplateIsStoppedAndItsCopiesShareTheVerdict(t *testing.T) {
	t.Parallel()
	r := newRenderer(t, Options{Timeout: 100 * time.Millisecond})
	request := install(t, Input{Chart: notes(endless)})
	_, first := r.Render(t.Context(), request)
	requireLimit(t, first, TimeLimit)
	require.EqualError(t, first, "chart shop 1.0.0 did not render within 100ms: look for a loop that never ends, or raise --render-timeout")

	request.Namespace, request.Name = "other", "copy"
	_, err := r.Render(t.Context(), request)
	require.Same(t, first, err)

	_, err = r.Render(t.Context(), install(t, Input{Chart: notes(endless), Values: map[string]any{"changed": true}}))
	requireLimit(t, err, TimeLimit)
	require.NotSame(t, first, err)
}

func TestAFailureThatMayBeDueToALookupStaysInItsNamespace(t *testing.T) {
	t.Parallel()
	now := stoppedClock()
	r := newRenderer(t, Options{Memory: MinMemory, Clock: now})
	healthy := install(t, Input{Chart: notes(`{{ if lookup "v1" "Secret" "" "a" }}{{ until 300000000 | len }}{{ end }}`)})
	bad := healthy
	bad.Lookup = func(context.Context, string, string, string, string) (map[string]any, error) {
		return map[string]any{"kind": "Secret"}, nil
	}
	_, err := r.Render(t.Context(), bad)
	requireLimit(t, err, MemoryLimit)

	elsewhere := healthy
	elsewhere.Namespace = "other"
	mustRender(t, r, elsewhere)
	_, err = r.Render(t.Context(), healthy)
	requireLimit(t, err, MemoryLimit)

	now.Step(firstPause)
	mustRender(t, r, healthy)
}

func TestTheTimeOfLookupsDoesNotCount(t *testing.T) {
	t.Parallel()
	now := stoppedClock()
	request := install(t, Input{Chart: notes(announce + announce + `{{ range until 300000 }}{{ end }}`)})
	request.Lookup = func(context.Context, string, string, string, string) (map[string]any, error) {
		now.Step(time.Hour)
		return nil, nil
	}
	// The clock keeps being looked at, so that a timer that is overdue would fire.
	done := make(chan error, 1)
	r := newRenderer(t, Options{Clock: now})
	go func() { _, err := r.Render(t.Context(), request); done <- err }()
	eventually(t, func() bool {
		now.Step(0)
		return len(done) > 0
	})
	require.NoError(t, <-done)
}

func TestHealthyChartsGoAheadOfAnyNumberOfEndlessOnes(t *testing.T) {
	t.Parallel()
	const bad = 40
	now := stoppedClock()
	r := newRenderer(t, Options{Timeout: time.Hour, Clock: now})
	ctx, cancel := context.WithCancel(t.Context())
	var renders sync.WaitGroup
	var started atomic.Int32
	for i := range bad {
		request := counting(install(t, Input{Chart: notes(announce + endless + fmt.Sprint(i))}), &started)
		request.Name = fmt.Sprint("bad-", i)
		renders.Go(func() {
			_, err := r.Render(ctx, request)
			assert.ErrorIs(t, err, context.Canceled)
		})
	}
	queued := func(want int) func() bool {
		return func() bool { waiting, running := r.ordinary.jobs(); return waiting+running == want }
	}
	eventually(t, queued(bad))
	eventually(t, func() bool { return started.Load() == 1 })
	now.Step(extraChildAfter)
	r.ordinary.dispatchNow()
	eventually(t, func() bool { return started.Load() == 2 })

	healthy := install(t, Input{Chart: notes("fine")})
	healthy.Namespace = "other"
	done := make(chan error, 1)
	go func() { _, err := r.Render(ctx, healthy); done <- err }()
	eventually(t, queued(bad+1))
	// One endless render is preempted. The healthy one is next, though it came last.
	now.Step(r.ordinary.preemptAfter)
	r.ordinary.dispatchNow()
	eventually(t, func() bool { return len(done) > 0 })
	require.NoError(t, <-done)
	eventually(t, func() bool { _, running := r.large.jobs(); return running == 1 })
	// The first two, the preempted one again, and the one after the healthy one.
	require.LessOrEqual(t, started.Load(), int32(4))

	cancel()
	renders.Wait()
}

func TestASlowRenderGivesUpItsWorkerAndCanBeInterrupted(t *testing.T) {
	t.Parallel()
	now, workers := stoppedClock(), worker.NewPool(1)
	r := newRenderer(t, Options{Clock: now})
	slot, err := workers.Acquire(t.Context(), "")
	require.NoError(t, err)
	var started atomic.Int32
	request := counting(install(t, Input{Chart: notes(announce + endless)}), &started)
	done := make(chan error, 1)
	go func() { _, err := r.Render(slot.Attach(t.Context()), request); done <- err }()
	eventually(t, func() bool { return started.Load() == 1 })

	now.Step(keepSlotFor)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	other, err := workers.Acquire(ctx, "")
	require.NoError(t, err)
	other.Release()

	slot.Supersede()
	require.ErrorIs(t, <-done, worker.ErrSuperseded)
	_, running := r.ordinary.jobs()
	require.Zero(t, running)
}
