package fluxv2

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/api/helmreleases"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Flux's CRD has no room for what the operator adds, so these annotations stand in for fields.
// Each has the value of Flux v1's field, as YAML.
const (
	ApprovalAnnotation          = "helm.fluxcd.io/approval"
	WindowsAnnotation           = "helm.fluxcd.io/windows"
	DependsOnAnnotation         = "helm.fluxcd.io/depends-on"
	HealthAnnotation            = "helm.fluxcd.io/health"
	RecreateImmutableAnnotation = "helm.fluxcd.io/recreate-immutable"
	RollbackToAnnotation        = "helm.fluxcd.io/rollback-to"
)

// ApproveAnnotation has the id of the plan that a person has approved.
const ApproveAnnotation = "helm.fluxcd.io/approve"

// fieldAnnotations has the function that reads each of them. Its error completes "the annotation NAME".
var fieldAnnotations = []struct {
	name string
	read func(def *model.Def, text string) error
}{
	{ApprovalAnnotation, readApproval},
	{WindowsAnnotation, readWindows},
	{DependsOnAnnotation, readDependsOn},
	{HealthAnnotation, readHealth},
	{RecreateImmutableAnnotation, readRecreateImmutable},
	{RollbackToAnnotation, readRollbackTo},
}

// FieldAnnotations returns those of an object's annotations that stand in for fields.
func FieldAnnotations(annotations map[string]string) map[string]string {
	fields := map[string]string{}
	for _, each := range fieldAnnotations {
		if text, has := annotations[each.name]; has {
			fields[each.name] = text
		}
	}
	return fields
}

func readAnnotations(def *model.Def, annotations map[string]string) (problems []Problem) {
	for _, each := range fieldAnnotations {
		text, has := annotations[each.name]
		if !has {
			continue
		}
		if err := each.read(def, text); err != nil {
			problems = append(problems, Problem{Annotation: each.name, Err: fmt.Errorf("the annotation %s %w", each.name, err)})
		}
	}
	return problems
}

func readApproval(def *model.Def, text string) error {
	text = strings.TrimSpace(text)
	def.ManualApproval = text == "Manual"
	if !def.ManualApproval && text != "Automatic" {
		return fmt.Errorf("is %q: set it to Manual or Automatic", text)
	}
	return nil
}

func readList[T any](text, example string) (list []T, _ error) {
	if err := textfile.DecodeYAML([]byte(text), &list); err != nil {
		return nil, fmt.Errorf("is not a list such as %s: %w", example, err)
	}
	if list == nil {
		return nil, fmt.Errorf("is empty: remove it, or give a list such as %s", example)
	}
	return list, nil
}

func readWindows(def *model.Def, text string) error {
	type window struct {
		Schedule string `json:"schedule"`
		Duration string `json:"duration"`
		TimeZone string `json:"timeZone"`
	}
	windows, err := readList[window](text, `[{schedule: "0 2 * * *", duration: 2h}]`)
	for _, each := range windows {
		def.Windows = append(def.Windows, model.Window(each))
	}
	if _, err := gate.ParseWindows(def.Windows); err != nil {
		return errors.New("is wrong at " + strings.TrimPrefix(err.Error(), "spec."))
	}
	return err
}

func readDependsOn(def *model.Def, text string) error {
	entries, err := readList[helmreleases.Dependency](text, "[{selector: {matchLabels: {stage: canary}}, soak: 30m}]")
	for i, entry := range entries {
		if err := entry.AddTo(def); err != nil {
			return fmt.Errorf("is wrong at [%d]: %w", i, err)
		}
	}
	return err
}

func readHealth(def *model.Def, text string) error {
	var health struct {
		Enable *bool `json:"enable"`
	}
	if yaml.UnmarshalStrict([]byte(text), &health) != nil || health.Enable == nil {
		return fmt.Errorf(`is %q: set it to "{enable: true}" or "{enable: false}"`, text)
	}
	def.WatchHealth = health.Enable
	return nil
}

func readRecreateImmutable(def *model.Def, text string) error {
	recreate, err := strconv.ParseBool(strings.TrimSpace(text))
	if err != nil {
		return fmt.Errorf(`is %q: set it to "true" or "false"`, text)
	}
	def.Install.RecreateImmutable, def.Upgrade.RecreateImmutable, def.Rollback.RecreateImmutable = recreate, recreate, recreate
	return nil
}

func readRollbackTo(def *model.Def, text string) error {
	revision, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || revision < 1 {
		return fmt.Errorf("is %q: set it to the number of a revision, or remove it", text)
	}
	def.RollbackTo = revision
	return nil
}
