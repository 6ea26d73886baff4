package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
)

// Check adds what the operator would refuse, in each HelmRelease and among them,
// and puts the findings in order.
func (s *Set) Check() {
	byKey, byRelease := map[types.NamespacedName]Manifest{}, map[types.NamespacedName]Manifest{}
	for _, m := range s.Manifests {
		for _, problem := range fluxv1.Check(m.HelmRelease) {
			s.Findings = append(s.Findings, m.finding(problem.Err.Error(), "spec", problem.Field))
		}
		if first, twice := byKey[m.Key()]; twice {
			// This is only a warning, because the second may be meant for another cluster.
			finding := m.finding(fmt.Sprintf("HelmRelease %s is also defined at %s", m.Key(), first.place()))
			finding.Warning = true
			s.Findings = append(s.Findings, finding)
			continue
		}
		byKey[m.Key()] = m
		if first, taken := byRelease[m.WantedRelease()]; taken {
			s.Findings = append(s.Findings, m.finding(fmt.Sprintf("release %s is also named by HelmRelease %s at %s: choose another spec.releaseName",
				m.WantedRelease(), first.Key(), first.place()), "spec", "releaseName"))
		} else {
			byRelease[m.WantedRelease()] = m
		}
	}
	s.checkDependencies(byKey)
	slices.SortStableFunc(s.Findings, func(a, b Finding) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
}

func (s *Set) checkDependencies(byKey map[types.NamespacedName]Manifest) {
	reported := sets.New[model.Ref]()
	defs := map[model.Ref]*model.Def{}
	for key, m := range byKey {
		defs[fluxv1.RefOf(key)] = fluxv1.DefOf(m.HelmRelease)
	}
	for _, m := range s.Manifests {
		_, cycle := gate.WalkDependencies(fluxv1.DefOf(m.HelmRelease), func(ref model.Ref) *model.Def { return defs[ref] })
		if cycle != nil && !reported.HasAll(cycle...) {
			reported.Insert(cycle...)
			s.Findings = append(s.Findings, byKey[cycle[0].Key()].finding("spec.dependsOn makes a cycle: "+cycle.String(), "spec", "dependsOn"))
		}
		for _, key := range m.Dependencies() {
			if dependency, known := byKey[key]; known && !dependency.Spec.GetWait() && cycle == nil {
				finding := m.finding(view.NoWaitWarning(key), "spec", "dependsOn")
				finding.Warning = true
				s.Findings = append(s.Findings, finding)
			}
		}
	}
}

func (m Manifest) finding(message string, path ...string) Finding {
	return Finding{File: m.file, Line: lineOf(m.node, path...), Message: message}
}

func (m Manifest) place() string { return fmt.Sprintf("%s:%d", m.file, m.node.Line) }
