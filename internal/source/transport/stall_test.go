package transport

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// paced is a server that sends one piece a second, of the size that rate gives.
type paced struct {
	ctx             context.Context
	rate            func(second int) int
	second, seconds int
}

func (p *paced) Read(buffer []byte) (int, error) {
	if p.second == p.seconds {
		return 0, io.EOF
	}
	p.second++
	time.Sleep(time.Second)
	return min(p.rate(p.second), len(buffer)), p.ctx.Err()
}

func TestFloorOnTheRate(t *testing.T) {
	afterAMinute := func(before, after int) func(int) int {
		return func(second int) int {
			if second <= 60 {
				return before
			}
			return after
		}
	}
	for name, test := range map[string]struct {
		rate  func(second int) int
		cause string
	}{
		"slow and steady":               {afterAMinute(1100, 1100), ""},
		"keep-alives and then the data": {afterAMinute(5, 8000), ""},
		"a byte now and then":           {afterAMinute(1, 1), "less than 1 KiB a second for 1m40s"},
		"fast and then a trickle":       {afterAMinute(8000, 1), "less than 1 KiB a second for 1m40s"},
		"fast and then silent":          {afterAMinute(8000, 0), "sent nothing for 20s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, watchdog := Watch(t.Context(), 20*time.Second)
			defer watchdog.Stop()
			_, err := io.Copy(io.Discard, watchdog.Reader(&paced{ctx: ctx, rate: test.rate, seconds: 3600}))
			if test.cause == "" {
				require.NoError(t, err, name)
			} else {
				require.ErrorContains(t, watchdog.Explain(err), test.cause, name)
				require.True(t, IsOutage(watchdog.Explain(err)))
			}
		})
	}
}
