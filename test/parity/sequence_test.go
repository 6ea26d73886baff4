package parity

import (
	"context"
	"errors"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// sequence is one seed's steps, on their way through both twins.
type sequence struct {
	helm, operator *twin
	refusedPrunes  sets.Set[objectID]
	outsiders      sets.Set[types.UID]
	tally          *tally
	// story tells what the steps so far were, and how they went.
	story strings.Builder
}

// run returns an error at the first step with a difference that no rule explains.
func (l *lab) run(ctx context.Context, version helmVersion, seed uint64, counts *tally) (story string, err error) {
	s := &sequence{refusedPrunes: sets.New[objectID](), outsiders: sets.New[types.UID](), tally: counts}
	steps := generate(seed)
	namespaces := namespacesOf(steps)
	s.helm, err = l.newTwin(ctx, version, fmt.Sprint("viahelm", version.major(), seed), namespaces)
	if err != nil {
		return "", err
	}
	s.operator, err = l.newTwin(ctx, version, fmt.Sprint("viaoperator", version.major(), seed), namespaces)
	if err != nil {
		return "", err
	}
	for i, next := range steps {
		fmt.Fprintf(&s.story, "  %d. %s\n", i+1, next)
		var c *comparison
		c, err = s.take(next)
		if err == nil {
			err = s.judge(c)
		}
		if err != nil {
			err = fmt.Errorf("step %d: %w\nThe operator's log ends:\n%s", i+1, err, s.operator.operatorLog())
			break
		}
		if c.uninstallIsStuck() {
			break
		}
	}
	return s.story.String(), errors.Join(err, s.cleanUp())
}

func namespacesOf(steps []step) []string {
	namespaces := sets.New(placeholder)
	for _, s := range steps {
		for _, r := range s.chart.resources {
			namespaces.Insert(r.namespace)
		}
	}
	return sets.List(namespaces.Delete(""))
}

// take carries out a step in both twins.
func (s *sequence) take(next step) (c *comparison, err error) {
	c = &comparison{version: s.helm.version, step: next, refusedPrunes: s.refusedPrunes, outsiders: s.outsiders}
	c.operator, err = s.operator.observe(next, s.operator.releaseWithOperator, s.operator.uninstallWithOperator)
	if err != nil {
		return nil, fmt.Errorf("in the operator's twin: %w", err)
	}
	s.outsiders.Insert(c.operator.outsideRelease()...)
	withHelm := func(next step) (string, error) { return s.helm.releaseWithHelm(next, c.operator.failure != "") }
	c.helm, err = s.helm.observe(next, withHelm, s.helm.uninstallWithHelm)
	if err != nil {
		return nil, fmt.Errorf("in Helm's twin: %w", err)
	}
	return c, nil
}

// observe carries out a step in one twin, with that twin's way to release and to uninstall.
func (t *twin) observe(s step, doRelease func(step) (string, error), doUninstall func() (string, error)) (o outcome, err error) {
	o.before = t.state
	switch s.action {
	case release:
		t.admission.refuseDeletions(t.name, s.undeletable)
		o.failure, err = doRelease(s)
	case uninstall:
		t.admission.refuseDeletions(t.name, s.undeletable)
		o.failure, err = doUninstall()
	case outsideEdit:
		for _, e := range s.edits {
			err = errors.Join(err, t.edit(e))
		}
	}
	if err != nil {
		return o, err
	}
	o.writes = t.takeWrites()
	err = t.read()
	o.after = t.state
	return o, err
}

// judge fails unless a rule explains each difference. It then readies the twins for the next step.
func (s *sequence) judge(c *comparison) error {
	differences := c.differences()
	used, unexplained := c.explain(differences)
	s.tally.count(c, used)
	s.tell("Helm", c.helm)
	s.tell("the operator", c.operator)
	if len(used) > 0 {
		fmt.Fprintf(&s.story, "      => deliberate: %s\n", strings.Join(used, ", "))
	}
	if len(unexplained) > 0 {
		var report strings.Builder
		for _, d := range unexplained {
			fmt.Fprintf(&report, "\n  ! %s", d)
		}
		return fmt.Errorf("no row of docs/parity.md explains:%s\nHelm's writes: %v\nThe operator's writes: %v", &report, c.helm.writes, c.operator.writes)
	}
	for _, w := range c.operator.writes {
		if w.refused && w.operation == admissionv1.Delete {
			s.refusedPrunes.Insert(w.id)
		}
	}
	if c.uninstallIsStuck() {
		return nil
	}
	return s.helm.align(c.operator.after, differences)
}

func (s *sequence) tell(who string, o outcome) {
	if o.failure != "" {
		fmt.Fprintf(&s.story, "      => %s failed: %s\n", who, strings.Join(strings.Fields(o.failure), " "))
	}
}

// cleanUp removes what would slow later sequences down.
func (s *sequence) cleanUp() error {
	err := s.operator.retireOperator()
	for _, t := range []*twin{s.helm, s.operator} {
		if t.state.objects[gadgetCRD] != nil {
			err = errors.Join(err, t.delete(gadgetCRD))
		}
	}
	return err
}
