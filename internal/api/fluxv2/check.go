package fluxv2

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Problem is something that no retry could mend.
type Problem struct {
	// Field is the field of the spec that it is in, or else Annotation the annotation. Both may be empty.
	Field, Annotation string
	Err               error
}

// reasonError is a problem for which the status has a reason of its own.
type reasonError struct {
	reason string
	error
}

func (p Problem) failure() *model.Failure {
	failure := &model.Failure{Reason: model.ReasonInvalidSpec, Message: p.Err.Error(), Stalled: true}
	if known, ok := errors.AsType[reasonError](p.Err); ok {
		failure.Reason = known.reason
	}
	return failure
}

// Check returns all that is wrong with a HelmRelease beyond its schema. The linter
// reports them all, and the operator the first.
func Check(hr *HelmRelease, settings Settings) []Problem {
	_, problems := convert(hr, settings)
	return problems
}

// problemsOf takes the HelmRelease, its Def, and what was wrong with its chart.
func problemsOf(hr *HelmRelease, def *model.Def, chartErr error) (problems []Problem) {
	add := func(field string, err error) {
		if err != nil {
			problems = append(problems, Problem{Field: field, Err: err})
		}
	}
	if hr.Unreadable != "" {
		add("", fmt.Errorf("a field cannot be read: %s", hr.Unreadable))
	}
	if len(hr.Unknown) > 0 {
		add("", fmt.Errorf("this operator does not implement %s, and leaves the release alone", strings.Join(hr.Unknown, ", ")))
	}
	if config := hr.Spec.KubeConfig; config != nil && config.SecretRef == nil {
		add("kubeConfig", errors.New("this operator does not implement spec.kubeConfig.configMapRef, and leaves the release alone: use secretRef"))
	}
	if !storage.ValidName(def.Release.Name) {
		add("releaseName", fmt.Errorf("%q cannot name a Helm release: set spec.releaseName to lower-case letters, digits, dots and dashes", def.Release.Name))
	}
	for _, each := range [][2]string{{"targetNamespace", def.TargetNamespace}, {"storageNamespace", def.Release.Namespace}} {
		if found := validation.IsDNS1123Label(each[1]); len(found) > 0 {
			add(each[0], fmt.Errorf("spec.%s %q: %s", each[0], each[1], strings.Join(found, "; ")))
		}
	}
	add("chart", chartErr)
	add("healthCheckExprs", checkActions(def))
	_, err := drift.ParseRules(def.Drift.Ignore)
	add("driftDetection", err)
	add("dependsOn", checkReadyExprs(hr))
	for i, ref := range def.DependsOn {
		if len(validation.IsDNS1123Subdomain(ref.Name))+len(validation.IsDNS1123Label(ref.Namespace)) > 0 {
			add("dependsOn", fmt.Errorf("spec.dependsOn[%d]: %q cannot name a HelmRelease: give name and namespace apart", i, ref))
		}
	}
	return problems
}
