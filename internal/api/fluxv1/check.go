package fluxv1

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/model"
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

func (p Problem) failure() *model.Failure {
	reason := model.ReasonInvalidSpec
	if errors.Is(p.Err, ErrHelm2) {
		reason = model.ReasonHelmVersionUnsupported
	}
	return &model.Failure{Reason: reason, Message: p.Err.Error(), Stalled: true}
}

// Check returns all that is wrong with a HelmRelease beyond its schema. The linter
// reports them all, and the operator the first.
func Check(hr *v1.HelmRelease) []Problem {
	_, problems := convert(hr)
	return problems
}

// problemsOf takes the HelmRelease, its Def, and what was wrong with spec.chart.
func problemsOf(hr *v1.HelmRelease, def *model.Def, chartErr error) (problems []Problem) {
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
	add("chart", chartErr)
	if hr.Spec.Chart.Semver != "" && hr.Spec.Chart.Repository != "" {
		add("chart", errors.New("spec.chart.semver is for git tags: put the range in spec.chart.version"))
	}
	_, err := gate.ParseWindows(def.Windows)
	add("windows", err)
	_, err = drift.ParseRules(def.Drift.Ignore)
	add("driftDetection", err)
	if secret := hr.Spec.Chart.SecretRef; secret != nil && (secret.Selector != nil || secret.Soak != "") {
		add("chart", errors.New("spec.chart.secretRef takes a name and a namespace: selector and soak are for spec.dependsOn"))
	}
	return problems
}
