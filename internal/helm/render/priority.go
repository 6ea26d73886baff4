package render

import "k8s.io/utils/lru"

// outcomesKept covers the charts, releases and namespaces of a large cluster.
const outcomesKept = 1 << 14

// origin says whose job it is. The check of values has only a chart.
type origin struct{ chart, namespace, release string }

// parts returns a key for each of the origin's chart, namespace and release.
func (o origin) parts() []origin {
	if o.release == "" {
		return []origin{{chart: o.chart}}
	}
	return []origin{{chart: o.chart}, {namespace: o.namespace}, {namespace: o.namespace, release: o.release}}
}

// priorities decides which of the waiting jobs runs next. Nobody knows whether a job
// will end before it is run, so the guess is that it goes as the last one did: for its
// chart, for its namespace and for its release.
type priorities struct {
	// last holds 1 where the last job ended by itself, and -1 where it had to be stopped.
	last *lru.Cache
}

func newPriorities() priorities { return priorities{lru.New(outcomesKept)} }

// of returns a number from -3 to 3, which is 0 if nothing is known. The highest goes first.
func (p priorities) of(o origin) (priority int) {
	for _, part := range o.parts() {
		if outcome, ok := p.last.Get(part); ok {
			priority += outcome.(int)
		}
	}
	return priority
}

func (p priorities) finished(o origin) { p.set(o, 1) }
func (p priorities) stopped(o origin)  { p.set(o, -1) }

func (p priorities) set(o origin, outcome int) {
	for _, part := range o.parts() {
		p.last.Add(part, outcome)
	}
}
