// Package spec finds what is wrong with a HelmRelease beyond its schema. The
// operator and the linter both ask it.
package spec

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/windows"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// ErrHelm2 is the problem of a release that only Helm 2 could manage.
var ErrHelm2 = errors.New("this operator does not speak Helm 2 and leaves the release alone: convert it with helm-2to3, then set helmVersion: v3")

// Problem is something that no retry could mend.
type Problem struct {
	// Field is the field of the spec that it is in.
	Field string
	Err   error
}

// Check returns all problems of a HelmRelease.
func Check(hr *v1.HelmRelease) (problems []Problem) {
	add := func(field string, err error) {
		if err != nil {
			problems = append(problems, Problem{field, err})
		}
	}
	if hr.Unreadable != "" {
		add("", fmt.Errorf("a field cannot be read: %s", hr.Unreadable))
	}
	if hr.Spec.HelmVersion == "v2" {
		add("helmVersion", ErrHelm2)
	}
	wanted := hr.WantedRelease()
	if !storage.ValidName(wanted.Name) {
		add("releaseName", fmt.Errorf(
			"%q cannot name a Helm release: set spec.releaseName to at most 53 lower-case letters, digits, dots and dashes", wanted.Name))
	}
	if found := validation.IsDNS1123Label(wanted.Namespace); len(found) > 0 {
		add("targetNamespace", fmt.Errorf("spec.targetNamespace %q: %s", wanted.Namespace, strings.Join(found, "; ")))
	}
	_, err := claims.Policy{}.SourceKey(hr)
	add("chart", err)
	if hr.Spec.Chart.Semver != "" && hr.Spec.Chart.Repository != "" {
		add("chart", errors.New("spec.chart.semver is for git tags: put the range in spec.chart.version"))
	}
	_, err = windows.Parse(hr.Spec.Windows)
	add("windows", err)
	_, err = drift.ParseRules(fluxv1.DefOf(hr).Drift.Ignore)
	add("driftDetection", err)
	for i, key := range hr.Dependencies() {
		if len(validation.IsDNS1123Subdomain(key.Name))+len(validation.IsDNS1123Label(key.Namespace)) > 0 {
			add("dependsOn", fmt.Errorf("spec.dependsOn[%d]: %q cannot name a HelmRelease: give name and namespace apart", i, key))
		}
	}
	return problems
}
