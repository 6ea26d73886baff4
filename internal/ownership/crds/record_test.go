package crds

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func TestReserve(t *testing.T) {
	ours := Entry{"a/us", now.Add(Lifetime)}
	for name, test := range map[string]struct {
		before Entry
		won    bool
	}{
		"ours is renewed":          {Entry{"a/us", now.Add(time.Second)}, true},
		"another's has expired":    {Entry{"a/them", now}, true},
		"another's CRD is gone":    {Entry{Owner: "a/them"}, true},
		"another's has not":        {Entry{"a/them", now.Add(time.Nanosecond)}, false},
		"an outsider's counts too": {Entry{Outsider, now.Add(time.Second)}, false},
	} {
		before := Record{"contested": test.before}
		after, refusal := before.reserve("a/us", []string{"free", "contested"}, now)
		require.Equal(t, Record{"contested": test.before}, before, name)
		if test.won {
			require.Nil(t, refusal, name)
			require.Equal(t, Record{"free": ours, "contested": ours}, after, name)
		} else {
			require.Equal(t, &Refusal{"contested", test.before}, refusal, name)
			require.Equal(t, before, after, name)
		}
	}
}

func TestNoReservationEndsEarlyOrLate(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	type grant struct {
		owner string
		at    time.Time
	}
	record, granted, clock := Record{}, map[string]grant{}, now
	for range 5000 {
		clock = clock.Add(time.Duration(random.Int64N(int64(8 * time.Second))))
		owner, names := fmt.Sprint("a/", random.IntN(3)), []string{fmt.Sprint(random.IntN(6)), fmt.Sprint(random.IntN(6))}
		after, refusal := record.reserve(owner, names, clock)
		if refusal != nil {
			require.Less(t, clock.Sub(granted[refusal.Name].at), Lifetime+time.Second)
			continue
		}
		for _, name := range names {
			require.True(t, granted[name].owner == owner || clock.Sub(granted[name].at) >= Lifetime)
			granted[name] = grant{owner, clock}
		}
		record, _ = decode(after.encode(clock))
	}
}

func TestReconcile(t *testing.T) {
	pending := Entry{"a/slow", now.Add(time.Second)}
	before := Record{"pending": pending, "lapsed": {"a/slow", now}, "overtaken": pending, "undecided": {Owner: "b/far"}, "right": pending}
	after := before.reconcile(map[string]string{"overtaken": "a/fast", "lost": "a/fast", "right": "a/slow"},
		func(name string, _ Entry) bool { return name == "undecided" }, now)
	require.Equal(t, Record{"pending": pending, "overtaken": {Owner: "a/fast"}, "lost": {Owner: "a/fast"}, "undecided": {Owner: "b/far"}, "right": pending}, after)
}

// The format is stored in clusters, and docs/crds.md gives its capacity.
func TestFormat(t *testing.T) {
	record := Record{"widgets.example.com": {"demo/web", now}, "gadgets.example.com": {Outsider, now.Add(Lifetime)}}
	require.Equal(t, `{"gadgets.example.com":{"expires":"2030-01-01T00:00:30Z"},"widgets.example.com":{"owner":"demo/web"}}`, record.encode(now))

	full := Record{}
	for i := range 3000 {
		full[fmt.Sprintf("%040d", i)] = Entry{Owner: fmt.Sprintf("%029d", i)}
	}
	require.InDelta(t, maxSize, len(full.encode(now)), 1000)
}
