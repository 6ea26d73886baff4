package gate

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestWhenAWindowOpens(t *testing.T) {
	const open = ""
	for _, row := range []struct{ name, schedule, duration, zone, now, opens string }{
		{"at its start", "0 2 * * 1-5", "2h", "Europe/Oslo", "2026-01-05T02:00:00+01:00", open},
		{"at its end", "0 2 * * 1-5", "2h", "Europe/Oslo", "2026-01-05T04:00:00+01:00", "2026-01-06T02:00:00+01:00"},
		{"over a weekend", "0 2 * * MON-FRI", "2h", "Europe/Oslo", "2026-01-09T12:00:00Z", "2026-01-12T02:00:00+01:00"},
		{"past midnight", "0 22 * * FRI", "8h", "", "2026-01-10T05:59:59Z", open},
		{"across the spring change", "0 9 * * *", "1h", "Europe/Oslo", "2026-03-28T12:00:00+01:00", "2026-03-29T09:00:00+02:00"},
		{"a skipped start", "30 2 * * *", "1h", "Europe/Oslo", "2026-03-29T01:00:00+01:00", "2026-03-29T03:00:00+02:00"},
		{"a skipped start lasts as long", "30 2 * * *", "1h", "Europe/Oslo", "2026-03-29T03:59:00+02:00", open},
		{"a repeated start", "30 2 * * *", "10m", "Europe/Oslo", "2026-10-25T00:00:00+02:00", "2026-10-25T02:30:00+02:00"},
		{"opens only once", "30 2 * * *", "10m", "Europe/Oslo", "2026-10-25T02:35:00+01:00", "2026-10-26T02:30:00+01:00"},
		{"unless it is hourly", "30 * * * *", "10m", "Europe/Oslo", "2026-10-25T02:50:00+02:00", "2026-10-25T02:30:00+01:00"},
		{"duration is elapsed time", "0 1 * * *", "3h", "Europe/Oslo", "2026-10-25T03:00:00+01:00", "2026-10-26T01:00:00+01:00"},
		{"a skipped midnight", "0 0 * * *", "1h", "America/Santiago", "2026-09-05T20:00:00-04:00", "2026-09-06T01:00:00-03:00"},
		{"a half-hour change", "15 2 * * *", "1h", "Australia/Lord_Howe", "2026-10-04T01:00:00+10:30", "2026-10-04T02:30:00+11:00"},
		{"a leap day", "0 0 29 2 *", "1h", "", "2026-01-01T00:00:00Z", "2028-02-29T00:00:00Z"},
	} {
		set, err := ParseWindows([]model.Window{{Schedule: row.schedule, Duration: row.duration, TimeZone: row.zone}})
		require.NoError(t, err, row.name)
		now, err := time.Parse(time.RFC3339, row.now)
		require.NoError(t, err, row.name)
		got := open
		if opens, closed := set.Closed(now); closed {
			got = opens.Format(time.RFC3339)
		}
		require.Equal(t, row.opens, got, row.name)
	}
}

// The time that Closed names is open, and no minute before it is.
func TestTheAnnouncedTimeIsTheFirstOpenOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	for range 300 {
		var specs []model.Window
		for range 1 + random.IntN(2) {
			specs = append(specs, model.Window{
				Schedule: pick("0", "30", "*/20") + " " + pick("*", "2", "1-3", "0") + " * * *",
				Duration: pick("5m", "1h", "150m"), TimeZone: pick("Europe/Oslo", "Europe/Dublin", "Asia/Kolkata"),
			})
		}
		set, err := ParseWindows(specs)
		require.NoError(t, err)
		change, err := time.Parse(time.RFC3339, pick("2026-03-29T01:00:00Z", "2026-10-25T01:00:00Z"))
		require.NoError(t, err)
		now := change.Add(time.Duration(random.IntN(480)-240) * time.Minute)
		opens, closed := set.Closed(now)
		for minute := now; closed && !minute.After(opens); minute = minute.Add(time.Minute) {
			_, still := set.Closed(minute)
			require.Equal(t, minute.Before(opens), still, "%v at %s, from %s", specs, minute, now)
		}
	}
}

func TestBadWindowsNameTheirField(t *testing.T) {
	for spec, problem := range map[model.Window]string{
		{Schedule: "@daily", Duration: "1h"}:                       "schedule",
		{Schedule: "0 0 2 * * *", Duration: "1h"}:                  "schedule",
		{Schedule: "TZ=UTC 2 * * *", Duration: "1h"}:               "schedule",
		{Schedule: "0 25 * * *", Duration: "1h"}:                   "schedule",
		{Schedule: "0 0 30 2 *", Duration: "1h"}:                   "never comes",
		{Schedule: "0 2 * * *", Duration: "1d"}:                    "duration",
		{Schedule: "0 2 * * *", Duration: "-1h"}:                   "duration",
		{Schedule: "0 2 * * *", Duration: "1h", TimeZone: "Oslo"}:  "timeZone",
		{Schedule: "0 2 * * *", Duration: "1h", TimeZone: "Local"}: "timeZone",
	} {
		_, err := ParseWindows([]model.Window{spec})
		require.ErrorContains(t, err, problem, spec)
	}
}
