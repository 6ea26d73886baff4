package chartsync

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAPassThatNeverEndsDoesNotKeepTheProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		work, abort := context.WithCancel(t.Context())
		var running sync.WaitGroup
		endless := make(chan struct{})
		defer close(endless)
		running.Go(func() { <-endless })
		time.AfterFunc(time.Hour, abort)
		awaitPasses(work, &running)
		require.Error(t, work.Err(), "it waits for as long as the passes may work")
	})
}
