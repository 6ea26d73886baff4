// Package windows tells when recurring maintenance windows are open.
package windows

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The machine may have no zone files.

	"github.com/robfig/cron/v3"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// longestShift is more than any change of a zone's offset, a skipped day included.
const longestShift = 25 * time.Hour

// Set is some windows. The empty set is always open.
type Set []window

type window struct {
	// schedule works on wall-clock times that are written as UTC, where no hour
	// is skipped or repeated.
	schedule cron.Schedule
	duration time.Duration
	zone     *time.Location
	// hourly schedules also open in the second of two hours with the same name.
	hourly bool
}

// Parse checks the windows of a spec.
func Parse(specs []v1.Window) (Set, error) {
	var set Set
	for i, spec := range specs {
		parsed, err := parse(spec)
		if err != nil {
			return nil, fmt.Errorf("spec.windows[%d].%w", i, err)
		}
		set = append(set, parsed)
	}
	return set, nil
}

func parse(spec v1.Window) (w window, err error) {
	fields := strings.Fields(spec.Schedule)
	if len(fields) != 5 || strings.Contains(spec.Schedule, "=") {
		return w, fmt.Errorf("schedule: %q is not minute, hour, day, month and weekday, as in \"0 2 * * 1-5\"", spec.Schedule)
	}
	if w.schedule, err = cron.ParseStandard("TZ=UTC " + strings.Join(fields, " ")); err != nil {
		return w, fmt.Errorf("schedule: %w", err)
	}
	if w.schedule.Next(time.Unix(0, 0)).IsZero() {
		return w, fmt.Errorf("schedule: %q names a day that never comes", spec.Schedule)
	}
	if w.duration, err = time.ParseDuration(spec.Duration); err != nil || w.duration <= 0 {
		return w, fmt.Errorf("duration: %q is not a length of time, such as 2h or 90m", spec.Duration)
	}
	if w.zone, err = time.LoadLocation(spec.TimeZone); err != nil || w.zone == time.Local {
		return w, fmt.Errorf("timeZone: %q is not an IANA name, such as Europe/Oslo", spec.TimeZone)
	}
	w.hourly = fields[1] == "*"
	return w, nil
}

// Closed reports whether no window is open at now, and then when the next opens,
// in its own zone.
func (s Set) Closed(now time.Time) (opens time.Time, closed bool) {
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

func (w window) firstStartAfter(moment time.Time) (first time.Time) {
	// Around a change of offset, a wall time before the moment's can come after it.
	from := slices.MinFunc([]time.Time{moment.Add(w.offset(moment)), moment.Add(w.offset(moment.Add(longestShift)))}, time.Time.Compare)
	for wall := w.schedule.Next(from.Add(-time.Second)); !wall.IsZero(); wall = w.schedule.Next(wall) {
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
func (w window) startsAt(wall time.Time) []time.Time {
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

func (w window) offset(at time.Time) time.Duration {
	_, seconds := at.In(w.zone).Zone()
	return time.Duration(seconds) * time.Second
}
