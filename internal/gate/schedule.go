package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The machine may have no zone files.

	"github.com/robfig/cron/v3"

	"github.com/helmoperator/helm-operator/internal/model"
)

// longestShift is more than any change of a zone's offset, a skipped day included.
const longestShift = 25 * time.Hour

// Windows are the times in which a change may begin. With none, it always may.
type Windows []schedule

// schedule is one window, parsed.
type schedule struct {
	// cron works on wall-clock times that are written as UTC, where no hour
	// is skipped or repeated.
	cron     cron.Schedule
	duration time.Duration
	zone     *time.Location
	// hourly is set for a schedule with * as its hour. When the clocks go back and an
	// hour comes twice, it opens in both. Any other schedule opens only in the first.
	hourly bool
}

// ParseWindows checks the windows of a spec.
func ParseWindows(specs []model.Window) (Windows, error) {
	var set Windows
	for i, spec := range specs {
		parsed, err := parseWindow(spec)
		if err != nil {
			return nil, fmt.Errorf("spec.windows[%d].%w", i, err)
		}
		set = append(set, parsed)
	}
	return set, nil
}

func parseWindow(spec model.Window) (w schedule, err error) {
	fields := strings.Fields(spec.Schedule)
	if len(fields) != 5 || strings.Contains(spec.Schedule, "=") {
		return w, fmt.Errorf("schedule: %q is not minute, hour, day, month and weekday, as in \"0 2 * * 1-5\"", spec.Schedule)
	}
	w.cron, err = cron.ParseStandard("TZ=UTC " + strings.Join(fields, " "))
	if err != nil {
		return w, fmt.Errorf("schedule: %w", err)
	}
	if w.cron.Next(time.Unix(0, 0)).IsZero() {
		return w, fmt.Errorf("schedule: %q names a day that never comes", spec.Schedule)
	}
	w.duration, err = time.ParseDuration(spec.Duration)
	if err != nil || w.duration <= 0 {
		return w, fmt.Errorf("duration: %q is not a length of time, such as 2h or 90m", spec.Duration)
	}
	w.zone, err = time.LoadLocation(spec.TimeZone)
	if err != nil || w.zone == time.Local {
		return w, fmt.Errorf("timeZone: %q is not an IANA name, such as Europe/Oslo", spec.TimeZone)
	}
	w.hourly = fields[1] == "*"
	return w, nil
}

// Closed reports whether no window is open at now, and then when the next opens,
// in its own zone.
func (s Windows) Closed(now time.Time) (opens time.Time, closed bool) {
	for _, w := range s {
		start := w.firstStartAfter(now.Add(-w.duration))
		if !start.After(now) {
			return time.Time{}, false
		}
		if opens.IsZero() || start.Before(opens) {
			opens = start
		}
	}
	return opens, len(s) > 0
}

func (w schedule) firstStartAfter(moment time.Time) (first time.Time) {
	// Around a change of offset, a wall time before the moment's can come after it.
	from := slices.MinFunc([]time.Time{moment.Add(w.offset(moment)), moment.Add(w.offset(moment.Add(longestShift)))}, time.Time.Compare)
	for wall := w.cron.Next(from.Add(-time.Second)); !wall.IsZero(); wall = w.cron.Next(wall) {
		starts := w.startsAt(wall)
		for _, start := range starts {
			if start.After(moment) && (first.IsZero() || start.Before(first)) {
				first = start
			}
		}
		if starts[0].After(moment) {
			break
		}
	}
	return first.In(w.zone)
}

// startsAt returns, in order, the moments at which a wall time opens the window.
func (w schedule) startsAt(wall time.Time) []time.Time {
	var starts []time.Time
	before, after := w.offset(wall.Add(-longestShift)), w.offset(wall.Add(longestShift))
	for _, offset := range slices.Compact([]time.Duration{before, after}) {
		if start := wall.Add(-offset); w.offset(start) == offset {
			starts = append(starts, start)
		}
	}
	if len(starts) == 0 {
		// The clocks skip this time, so the window opens as they do.
		jump, _ := wall.Add(-before).In(w.zone).ZoneBounds()
		return []time.Time{jump}
	}
	if w.hourly {
		return starts
	}
	return starts[:1]
}

func (w schedule) offset(at time.Time) time.Duration {
	_, seconds := at.In(w.zone).Zone()
	return time.Duration(seconds) * time.Second
}
