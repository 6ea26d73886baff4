package lint

import (
	"cmp"
	"fmt"
	"github.com/helmoperator/helm-operator/internal/view"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/depends"
	"github.com/helmoperator/helm-operator/internal/spec"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// Check adds what the operator would refuse, in each HelmRelease and among them,
// and puts the findings in order.
func (s *Set) Check() {
	byKey, byRelease := map[types.NamespacedName]Manifest{}, map[types.NamespacedName]Manifest{}
	for _, m := range s.Manifests {
		for _, problem := range spec.Check(m.HelmRelease) {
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
	reported := sets.New[types.NamespacedName]()
	for _, m := range s.Manifests {
		_, cycle := depends.Walk(m.HelmRelease, func(key types.NamespacedName) *v1.HelmRelease { return byKey[key].HelmRelease })
		if cycle != nil && !reported.HasAll(cycle...) {
			reported.Insert(cycle...)
			s.Findings = append(s.Findings, byKey[cycle[0]].finding("spec.dependsOn makes a cycle: "+cycle.String(), "spec", "dependsOn"))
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
