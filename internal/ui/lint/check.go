package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
)

// Check adds what the operator would refuse, in each HelmRelease and among them,
// and puts the findings in order.
func (s *Set) Check() {
	byRef, byRelease := map[model.Ref]Manifest{}, map[releaseKey]Manifest{}
	for _, m := range s.Manifests {
		s.Findings = append(s.Findings, m.problems...)
		if first, twice := byRef[m.Ref]; twice {
			// This is only a warning, because the second may be meant for another cluster.
			finding := m.finding(fmt.Sprintf("HelmRelease %s is also defined at %s", m.Key(), first.place()))
			finding.Warning = true
			s.Findings = append(s.Findings, finding)
			continue
		}
		byRef[m.Ref] = m
		first, taken := byRelease[m.releaseKey()]
		if !taken {
			byRelease[m.releaseKey()] = m
			continue
		}
		finding := m.finding(fmt.Sprintf("release %s is also named by HelmRelease %s at %s: choose another spec.releaseName",
			m.Release, first.Key(), first.place()), "spec", "releaseName")
		finding.Warning = m.namespaceInDoubt || first.namespaceInDoubt
		s.Findings = append(s.Findings, finding)
	}
	s.checkDependencies(byRef)
	s.maskSecrets()
	slices.SortStableFunc(s.Findings, func(a, b Finding) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
}

// releaseKey is equal for HelmReleases that surely name one release. Two kubeconfigs may
// still lead to one cluster, which only the operator can find out.
type releaseKey struct {
	release             types.NamespacedName
	kubeConfigNamespace string
	kubeConfig          model.KubeConfig
}

func (m Manifest) releaseKey() releaseKey {
	if m.KubeConfig == nil {
		return releaseKey{release: m.Release.Key()}
	}
	return releaseKey{m.Release.Key(), m.Ref.Namespace, *m.KubeConfig}
}

func (s *Set) checkDependencies(byRef map[model.Ref]Manifest) {
	reported := sets.New[model.Ref]()
	lookup := func(ref model.Ref) *model.Def {
		if m, known := byRef[ref]; known {
			return m.Def
		}
		return nil
	}
	for _, m := range s.Manifests {
		_, cycle := gate.WalkDependencies(m.Def, lookup)
		if cycle != nil && !reported.HasAll(cycle...) {
			reported.Insert(cycle...)
			s.Findings = append(s.Findings, byRef[cycle[0]].finding("spec.dependsOn makes a cycle: "+cycle.String(), "spec", "dependsOn"))
		}
		for _, ref := range m.DependsOn {
			if dependency := lookup(ref); dependency != nil && !dependency.Upgrade.Wait && cycle == nil {
				finding := m.finding(view.NoWaitWarning(ref), "spec", "dependsOn")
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
