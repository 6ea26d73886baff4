package render

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"
)

func TestThePauseAfterAFailureTriplesUpToAnHour(t *testing.T) {
	now := clocktesting.NewFakeClock(time.Now())
	f, key, exceeded := newFailures(now), failureKey{namespace: "team"}, &LimitError{}
	for _, minutes := range []time.Duration{1, 3, 9, 27, 60, 60} {
		began, err := f.begin(key)
		require.NoError(t, err)
		// A copy that ran at the same time does not lengthen the pause.
		f.add(began, key, exceeded)
		f.add(began, key, exceeded)

		now.Step(minutes*time.Minute - time.Second)
		_, err = f.begin(key)
		require.Same(t, exceeded, err)
		now.Step(time.Second)
	}
}

func TestOneJobTriesAgainForAllItsCopies(t *testing.T) {
	now := clocktesting.NewFakeClock(time.Now())
	f, one, other := newFailures(now), failureKey{namespace: "one"}, failureKey{namespace: "other"}
	f.add(0, failureKey{}, &LimitError{})
	require.Error(t, f.since(0, other))

	now.Step(firstPause)
	began, err := f.begin(one)
	require.NoError(t, err)
	require.NoError(t, f.since(began, one))
	_, err = f.begin(other)
	require.Error(t, err)

	f.forget(one)
	_, err = f.begin(other)
	require.NoError(t, err)
}
