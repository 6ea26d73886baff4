package kustomize

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

var variableName = regexp.MustCompile(`^[_[:alpha:]]\w*$`)

// Variables are those of Flux's post-build substitution. With nil Values nothing is substituted.
type Variables struct {
	Values map[string]string
	// Complete is set if Flux has no others, so that a missing one is empty, as it is there.
	Complete bool
}

// ParseVariables reads NAME=VALUE pairs.
func ParseVariables(pairs []string) (variables Variables, _ error) {
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found || !variableName.MatchString(name) {
			// The text is not quoted, since it may be a secret that has lost its name.
			return variables, fmt.Errorf("entry %d is not NAME=VALUE, with a name of letters, digits and underscores", len(variables.Values)+1)
		}
		if variables.Values == nil {
			variables.Values = map[string]string{}
		}
		variables.Values[name] = value
	}
	return variables, nil
}

// Substitute takes one object as YAML. unset names the variables whose values are not known.
func (v Variables) Substitute(text []byte) (_ []byte, unset []string, _ error) {
	var object map[string]any
	if v.Values == nil || !strings.Contains(string(text), "${") {
		return text, nil, nil
	}
	if yaml.Unmarshal(text, &object) != nil {
		return nil, nil, errors.New("its variables cannot be substituted, since one of its keys is not text")
	}
	if optsOut(object) {
		return text, nil, nil
	}
	// Flux substitutes in kustomize's output, which has no quotes that a text does not need.
	written, err := yaml.Marshal(object)
	if err != nil {
		return nil, nil, err
	}
	result, err := envsubst.Eval(string(written), func(name string) (string, bool) {
		if value, known := v.Values[name]; known || v.Complete {
			return value, true
		}
		if !slices.Contains(unset, name) {
			unset = append(unset, name)
		}
		if hasDefault := regexp.MustCompile(`\$\{` + regexp.QuoteMeta(name) + `:?[-=]`); hasDefault.Match(written) {
			return "", true
		}
		return "${" + name + "}", true
	})
	if err != nil {
		return nil, nil, fmt.Errorf("its variables cannot be substituted: %w; write $${ for a literal ${", err)
	}
	if yaml.Unmarshal([]byte(result), &object) != nil {
		return nil, nil, errors.New("it is no longer YAML once its variables are substituted: put the value of one in quotes")
	}
	return []byte(result), unset, nil
}

func optsOut(object map[string]any) bool {
	const key, disabled = "kustomize.toolkit.fluxcd.io/substitute", "disabled"
	return manifest.Field(object, "metadata", "labels", key) == disabled || manifest.Field(object, "metadata", "annotations", key) == disabled
}
