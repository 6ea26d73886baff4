package parity

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

var (
	ordinaryKinds = []string{
		"ConfigMap", "ConfigMap", "Secret", "Secret", "Service", "Deployment", "StatefulSet",
		kindClaim, kindWidget, kindWidget, "ServiceAccount", "ClusterRole",
	}
	// eitherKinds may be hooks in one version of a chart and ordinary in the next.
	eitherKinds = []string{"ConfigMap", "Secret", "ServiceAccount", kindClaim, kindWidget, "ClusterRole"}
	hookKinds   = append([]string{"Job", "Job", "Pod", "ConfigMap"}, eitherKinds...)
	hookEvents  = []string{
		"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback", "pre-delete", "post-delete", "test",
	}
	deletePolicies = []string{"before-hook-creation", "hook-succeeded", "hook-failed"}
	templateFiles  = []string{"a", "b", "c", "nested/d"}
	entryKeys      = []string{"A", "B", "C", "D", "E"}
	volumeNames    = []string{"cache", "logs", "scratch"}
	somePorts      = []port{{53, "TCP"}, {53, "UDP"}, {80, "TCP"}, {443, "TCP"}}
)

// chartGenerator makes a chart, and then changes it.
type chartGenerator struct {
	*rand.Rand
	// chart is the newest version, without the defects that are to fail one attempt.
	chart chart
	// serial makes names and values unique.
	serial int
	// notes say in words what was changed.
	notes []string
}

func newChartGenerator(seed uint64) chartGenerator {
	return chartGenerator{Rand: rand.New(rand.NewPCG(seed, 0))}
}

type random interface {
	IntN(int) int
	Shuffle(int, func(i, j int))
}

func (g *chartGenerator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g random, choices ...T) T { return choices[g.IntN(len(choices))] }

// some returns between least and most of the choices, in a random order.
func some[T any](g random, least, most int, choices ...T) []T {
	choices = slices.Clone(choices)
	g.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	return slices.Clip(choices[:least+g.IntN(most-least+1)])
}

func (g *chartGenerator) unique(prefix string) string {
	g.serial++
	return fmt.Sprint(prefix, g.serial)
}

func (g *chartGenerator) note(format string, args ...any) {
	g.notes = append(g.notes, fmt.Sprintf(format, args...))
}

// populate makes the first version of the chart.
func (g *chartGenerator) populate() {
	for range 3 + g.IntN(3) {
		g.addObject()
	}
	for range g.IntN(4) {
		g.addHook()
	}
	// Each CRD costs the API server and every run of Helm much, so few charts have one.
	if g.chance(12) {
		g.addCRD()
	}
	if g.chance(6) {
		failing := g.failingHook(pick(g, "pre-rollback", "post-rollback"))
		g.chart.resources = append(g.chart.resources, failing)
	}
}

// changeChart makes a few changes, as between two versions of a chart.
func (g *chartGenerator) changeChart() {
	changes := []func(){
		g.addObject, g.addHook, g.drop, g.drop,
		g.toggleKeep, g.moveFile, g.moveNamespace, g.changeKind, g.becomeHook, g.stopBeingHook, g.changeHook,
	}
	for range 1 + g.IntN(3) {
		pick(g, changes...)()
	}
	for i, r := range g.chart.resources {
		if r.kind != kindCRD && g.chance(35) {
			g.changeContent(&g.chart.resources[i])
		}
	}
	if g.chart.index(gadgetCRD) >= 0 && g.chance(60) {
		g.changeCRD()
	} else if g.chart.index(gadgetCRD) < 0 && g.chance(2) {
		g.addCRD()
	}
}

// choose returns a random resource of the chart that fits, or nil.
func (g *chartGenerator) choose(c chart, fits func(resource) bool) *resource {
	for _, i := range g.Perm(len(c.resources)) {
		if fits(c.resources[i]) {
			return &c.resources[i]
		}
	}
	return nil
}

func isOrdinary(r resource) bool { return !r.isHook() && r.kind != kindCRD }

func notCRD(r resource) bool { return r.kind != kindCRD }

func ofKind(kinds ...string) func(resource) bool {
	return func(r resource) bool { return !r.isHook() && slices.Contains(kinds, r.kind) }
}

func (g *chartGenerator) newResource(kind string) resource {
	r := resource{
		objectID: objectID{kind, placeholder, g.unique("n")}, file: pick(g, templateFiles...), subchart: g.chance(25),
		ports: some(g, 1, 3, somePorts...), volumes: some(g, 0, 2, volumeNames...), stringData: g.chance(50),
	}
	for _, key := range some(g, 1, 3, entryKeys...) {
		r.entries = append(r.entries, g.newEntry(key))
	}
	if clusterScoped(kind) {
		r.namespace, r.name = "", placeholder+"-"+r.name
	} else if g.chance(8) {
		r.namespace = otherNamespace
	}
	return r
}

func (g *chartGenerator) newEntry(key string) entry {
	if g.chance(25) {
		return entry{key, greeting}
	}
	return entry{key, g.unique("text")}
}

func (g *chartGenerator) newHook() hook {
	h := hook{events: some(g, 1, 4, hookEvents...), weight: pick(g, -5, 0, 0, 1, 10), marked: g.chance(30)}
	if g.chance(60) {
		h.policies = some(g, 1, 3, deletePolicies...)
	}
	// Such a hook can run only once. If it then failed the clean-up of a first
	// install, the operator would go on by itself, and there would be no moment
	// at which to compare.
	if slices.Equal(h.policies, []string{"hook-failed"}) && slices.Contains(h.events, "pre-delete") {
		h.events = []string{"pre-delete"}
	}
	return h
}

func (g *chartGenerator) failingHook(event string) resource {
	r := g.newResource(pick(g, "Job", "Pod"))
	r.hook, r.failing = g.newHook(), true
	r.hook.events = []string{event}
	g.note("add %s, which fails", r)
	return r
}

func (g *chartGenerator) include(r resource) {
	g.chart.resources = append(g.chart.resources, r)
	g.note("add %s", r)
}

func (g *chartGenerator) addObject() {
	r := g.newResource(pick(g, ordinaryKinds...))
	r.keep = g.chance(15)
	g.include(r)
}

func (g *chartGenerator) addHook() {
	r := g.newResource(pick(g, hookKinds...))
	r.hook, r.keep = g.newHook(), g.chance(5)
	g.include(r)
}

func (g *chartGenerator) remove(id objectID) {
	g.note("drop %s", id)
	g.chart.resources = slices.DeleteFunc(g.chart.resources, func(r resource) bool { return r.objectID == id })
}

func (g *chartGenerator) drop() {
	if r := g.choose(g.chart, notCRD); r != nil {
		g.remove(r.objectID)
	}
}

// change applies fn to a random resource that fits, if there is one.
func (g *chartGenerator) change(what string, fits func(resource) bool, fn func(*resource)) {
	r := g.choose(g.chart, fits)
	if r == nil {
		return
	}
	was := r.objectID
	fn(r)
	g.note("%s %s: now %s", was, what, *r)
}

// changeContent keeps about half of the entries, so that items are added,
// removed, changed and reordered.
func (g *chartGenerator) changeContent(r *resource) {
	var entries []entry
	for _, key := range some(g, 1, 4, entryKeys...) {
		i := slices.IndexFunc(r.entries, func(e entry) bool { return e.key == key })
		if i >= 0 && g.chance(60) {
			entries = append(entries, r.entries[i])
		} else {
			entries = append(entries, g.newEntry(key))
		}
	}
	r.entries = entries
	if g.chance(60) {
		r.ports, r.volumes = some(g, 1, 3, somePorts...), some(g, 0, 3, volumeNames...)
	}
	if g.chance(25) {
		r.stringData, r.v2 = !r.stringData, !r.v2
	}
	g.note("%s gets other content", r.objectID)
}

func (g *chartGenerator) toggleKeep() {
	g.change("changes its resource policy", isOrdinary, func(r *resource) { r.keep = !r.keep })
}

func (g *chartGenerator) moveFile() {
	g.change("moves", notCRD, func(r *resource) { r.file, r.subchart = pick(g, templateFiles...), g.chance(50) })
}

func (g *chartGenerator) moveNamespace() {
	g.change("moves", func(r resource) bool { return !clusterScoped(r.kind) }, func(r *resource) {
		if r.namespace == placeholder {
			r.namespace = otherNamespace
		} else {
			r.namespace = placeholder
		}
	})
}

func (g *chartGenerator) changeKind() {
	next := map[string]string{
		"ConfigMap": "Secret", "Secret": "ConfigMap", "Deployment": "StatefulSet", "StatefulSet": "Deployment",
		"Job": "Pod", "Pod": "Job", kindWidget: "ConfigMap",
	}
	g.change("changes its kind", func(r resource) bool { return next[r.kind] != "" }, func(r *resource) { r.kind = next[r.kind] })
}

func (g *chartGenerator) becomeHook() {
	g.change("becomes a hook", ofKind(eitherKinds...), func(r *resource) { r.hook = g.newHook() })
}

func (g *chartGenerator) stopBeingHook() {
	fits := func(r resource) bool { return r.isHook() && slices.Contains(eitherKinds, r.kind) }
	g.change("stops being a hook", fits, func(r *resource) { r.hook = hook{} })
}

func (g *chartGenerator) changeHook() {
	g.change("changes", func(r resource) bool { return r.isHook() && !r.failing }, func(r *resource) { r.hook = g.newHook() })
}

func (g *chartGenerator) addCRD() {
	crd := g.newResource(kindCRD)
	crd.objectID, crd.shipped, crd.subchart = gadgetCRD, g.chance(50), false
	crd.keep = !crd.shipped && g.chance(20)
	g.include(crd)
	if crd.shipped || g.chance(25) {
		g.include(g.newResource(kindGadget))
	}
}

func (g *chartGenerator) changeCRD() {
	crd := &g.chart.resources[g.chart.index(gadgetCRD)]
	switch roll := g.IntN(100); {
	case roll < 30:
		g.include(g.newResource(kindGadget))
	case roll < 55:
		crd.entries = append(slices.Clip(crd.entries), entry{})
		g.note("%s gets another schema", gadgetCRD)
	case roll < 75:
		crd.shipped, crd.keep = !crd.shipped, false
		g.note("%s moves to %s", gadgetCRD, crd.path())
	default:
		for _, r := range slices.Clone(g.chart.resources) {
			if r.kind == kindCRD || r.kind == kindGadget {
				g.remove(r.objectID)
			}
		}
	}
}
