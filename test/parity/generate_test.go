package parity

import (
	"strings"
)

type action string

const (
	// release installs or upgrades, whichever the records call for.
	release     action = "release"
	outsideEdit action = "outside edit"
	uninstall   action = "uninstall"
)

// step is one thing that a user does to both twins.
type step struct {
	action action
	// notes say in words what the step holds.
	notes []string

	chart  chart
	values tree
	// rollback asks for one if the upgrade fails.
	rollback, force, reuseValues bool
	// undeletable holds the objects whose deletion the cluster refuses during the step.
	undeletable []objectID

	edits []edit
}

func (s step) String() string {
	return string(s.action) + strings.Join(append([]string{""}, s.notes...), "\n      ")
}

// generator makes one sequence. It knows nothing of how earlier steps fared, so
// the seed alone decides the sequence.
type generator struct {
	chartGenerator
	subchartOff bool
	steps       []step
}

// generate returns an install, some changes, and mostly an uninstall.
func generate(seed uint64) []step {
	g := &generator{chartGenerator: newChartGenerator(seed)}
	g.populate()
	g.install()
	for range pick(g, 2, 2, 2, 3) {
		if g.chance(45) {
			g.editFromOutside()
		}
		switch roll := g.IntN(100); {
		case roll < 12:
			g.editValues()
		case roll < 62:
			g.upgrade()
		case roll < 95:
			g.failingUpgrade()
		default:
			g.add(step{action: uninstall})
			g.changeChart()
			g.install()
		}
	}
	if g.chance(50) {
		g.finalUninstall()
	}
	return g.steps
}

func (g *generator) add(s step) {
	s.notes, g.notes = g.notes, nil
	g.steps = append(g.steps, s)
}

// nextRelease returns a step that releases a copy of the chart with new values.
func (g *generator) nextRelease() step {
	values := tree{"global": tree{"greeting": g.unique("hello")}}
	if g.subchartOff {
		values["sub"] = tree{"enabled": false}
	}
	if g.chance(20) {
		values[g.unique("unused")] = tree{"number": 12345678, "list": []any{true, "1.10"}}
	}
	s := step{action: release, chart: g.chart.clone(), values: values}
	if len(g.steps) > 0 {
		s.force, s.reuseValues = g.chance(10), g.chance(8)
	}
	if s.force {
		g.note("with force")
	}
	if s.reuseValues {
		g.note("reusing values")
	}
	return s
}

func (g *generator) install() {
	g.chart.version++
	s := g.nextRelease()
	switch roll := g.IntN(100); {
	case roll < 4:
		g.failHook(&s, pick(g, "pre-install", "post-install"))
	case roll < 8:
		g.refuseCreate(&s)
	}
	g.add(s)
}

// editValues leaves the chart as the last release had it.
func (g *generator) editValues() {
	if g.chance(50) {
		g.subchartOff = !g.subchartOff
	}
	g.note("only the values change; subchart off: %t", g.subchartOff)
	s := g.nextRelease()
	for _, earlier := range g.steps {
		if earlier.action == release {
			s.chart = earlier.chart
		}
	}
	g.add(s)
}

func (g *generator) upgrade() {
	before := g.chart.clone()
	g.changeChart()
	g.chart.version++
	s := g.nextRelease()
	for _, r := range before.resources {
		if !r.isHook() && r.kind != kindCRD && g.chart.index(r.objectID) < 0 && g.chance(20) {
			g.refuseDeletion(&s, r.objectID)
		}
	}
	g.add(s)
}

func (g *generator) refuseDeletion(s *step, id objectID) {
	g.note("the cluster refuses to delete %s", id)
	s.undeletable = append(s.undeletable, id)
}

// failingUpgrade is an upgrade with one defect, which the next version lacks.
func (g *generator) failingUpgrade() {
	before := g.chart.clone()
	g.changeChart()
	g.chart.version++
	s := g.nextRelease()
	switch roll := g.IntN(100); {
	case roll < 28:
		g.refuseUpdate(&s)
	case roll < 48:
		g.refuseCreate(&s)
	case roll < 60:
		g.changeImmutable(&s)
	case roll < 70:
		g.takeName(&s)
	default:
		g.failHook(&s, pick(g, "pre-upgrade", "post-upgrade", "post-upgrade"))
	}
	s.rollback = g.chance(55)
	if s.rollback {
		g.note("roll back if it fails")
	}
	if g.chance(50) {
		g.note("later versions go on from the chart as it was before this one")
		g.chart.resources = before.resources
	}
	g.add(s)
}

func (g *generator) refuseUpdate(s *step) {
	if r := g.choose(s.chart, isOrdinary); r != nil {
		r.refused = true
		g.note("the cluster refuses to write %s", r.objectID)
	}
}

func (g *generator) refuseCreate(s *step) {
	r := g.newResource(pick(g, ordinaryKinds...))
	r.refused = true
	s.chart.resources = append(s.chart.resources, r)
	g.note("add %s, which the cluster refuses", r)
}

func (g *generator) changeImmutable(s *step) {
	r := g.choose(s.chart, ofKind(kindClaim, "Deployment", "StatefulSet"))
	if r == nil {
		g.refuseUpdate(s)
		return
	}
	r.immutableChanged = true
	g.note("change an immutable field of %s", r.objectID)
}

func (g *generator) failHook(s *step, event string) {
	r := g.failingHook(event)
	s.chart.resources = append(s.chart.resources, r)
}

// takeName has someone else create an object, whose name the chart then uses.
func (g *generator) takeName(s *step) {
	r := g.newResource("ConfigMap")
	if g.chance(60) {
		r.hook = g.newHook()
		r.hook.events = []string{pick(g, "pre-upgrade", "post-upgrade")}
	}
	s.chart.resources = append(s.chart.resources, r)
	g.note("add %s", r)
	g.steps = append(g.steps, step{action: outsideEdit, notes: []string{"create " + r.objectID.String()}, edits: []edit{foreignObject(r.objectID)}})
}

func (g *generator) finalUninstall() {
	if g.chance(8) {
		g.chart.version++
		s := g.nextRelease()
		g.failHook(&s, pick(g, "pre-delete", "post-delete"))
		g.add(s)
	}
	if g.chance(30) {
		g.editFromOutside()
	}
	s := step{action: uninstall}
	if r := g.choose(g.chart, isOrdinary); r != nil && g.chance(10) {
		g.refuseDeletion(&s, r.objectID)
	}
	g.add(s)
}
