package helmreleases

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Dependency is an entry of Flux v1's spec.dependsOn, or of the annotation that stands in for that under Flux 2.
type Dependency struct {
	Name      string                `json:"name"`
	Namespace string                `json:"namespace"`
	Selector  *metav1.LabelSelector `json:"selector"`
	Soak      string                `json:"soak"`
}

// longestSoak keeps the end of a soak within what a time can hold.
const longestSoak = 365 * 24 * time.Hour

// AddTo adds the entry to a Def's DependsOn, its EarlierStages or both.
func (d Dependency) AddTo(def *model.Def) error {
	stage := model.EarlierStage{Ref: model.Ref{API: def.Ref.API, Namespace: cmp.Or(d.Namespace, def.Ref.Namespace), Name: d.Name}}
	switch isValidNamespace := len(validation.IsDNS1123Label(stage.Ref.Namespace)) == 0; {
	case (d.Name == "") == (d.Selector == nil):
		return errors.New("give either a name or a selector")
	case d.Selector != nil && !isValidNamespace:
		return fmt.Errorf("%q cannot name a namespace", d.Namespace)
	case d.Selector == nil && (!isValidNamespace || len(validation.IsDNS1123Subdomain(d.Name)) > 0):
		return fmt.Errorf("%q cannot name a HelmRelease: give name and namespace apart", stage.Ref)
	case d.Selector == nil:
		def.DependsOn = append(def.DependsOn, stage.Ref)
	}
	if d.Selector == nil && d.Soak == "" {
		return nil
	}
	var selectorErr, soakErr error
	stage.Selector, selectorErr = parseSelector(d.Selector)
	stage.Soak, soakErr = parseSoak(d.Soak)
	if err := cmp.Or(selectorErr, soakErr); err != nil {
		return err
	}
	def.EarlierStages = append(def.EarlierStages, stage)
	return nil
}

func parseSelector(given *metav1.LabelSelector) (labels.Selector, error) {
	if given == nil {
		return nil, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(given)
	if err != nil {
		return nil, fmt.Errorf("selector: %w", err)
	}
	if selector.Empty() {
		// The API server drops a misplaced field, so this is mostly a label outside matchLabels.
		return nil, errors.New("selector: it is empty: write it as {matchLabels: {stage: canary}}")
	}
	return selector, nil
}

func parseSoak(text string) (time.Duration, error) {
	soak, err := time.ParseDuration(cmp.Or(text, "0"))
	if err != nil || soak < 0 || soak > longestSoak {
		return 0, fmt.Errorf("soak: %q is not a length of time of up to a year, such as 30m or 48h", text)
	}
	return soak, nil
}
