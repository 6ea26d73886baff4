package drift

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	kustomize "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Rules are the parsed spec.driftDetection.ignore.
type Rules []rule

type rule struct {
	paths               []Path
	target              *kustomize.SelectorRegex
	labels, annotations labels.Selector
}

// ParseRules reads targets as a post-renderer's are read.
func ParseRules(specs []model.IgnoreRule) (Rules, error) {
	var rules Rules
	for i, spec := range specs {
		parsed, err := parseRule(spec)
		if err != nil {
			return nil, fmt.Errorf("spec.driftDetection.ignore[%d]: %w", i, err)
		}
		rules = append(rules, parsed)
	}
	return rules, nil
}

func parseRule(spec model.IgnoreRule) (r rule, err error) {
	for _, pointer := range spec.Paths {
		path, err := ParsePath(pointer)
		if err != nil {
			return r, err
		}
		r.paths = append(r.paths, path)
	}
	target := ptr.Deref(spec.Target, model.Selector{})
	var labelsErr, annotationsErr error
	r.target, err = kustomize.NewSelectorRegex(&kustomize.Selector{ResId: resid.ResId{
		Gvk: resid.Gvk{Group: target.Group, Version: target.Version, Kind: target.Kind}, Name: target.Name, Namespace: target.Namespace,
	}})
	r.labels, labelsErr = labels.Parse(target.LabelSelector)
	r.annotations, annotationsErr = labels.Parse(target.AnnotationSelector)
	return r, cmp.Or(err, labelsErr, annotationsErr)
}

// For returns the paths that are ignored in an object of the manifest.
func (rules Rules) For(object *unstructured.Unstructured) (paths []Path) {
	gvk := object.GroupVersionKind()
	for _, r := range rules {
		if r.target.MatchGvk(resid.Gvk{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}) &&
			r.target.MatchName(object.GetName()) && r.target.MatchNamespace(object.GetNamespace()) &&
			r.labels.Matches(labels.Set(object.GetLabels())) && r.annotations.Matches(labels.Set(object.GetAnnotations())) {
			paths = append(paths, r.paths...)
		}
	}
	return paths
}

// Concede returns wanted with whatever live has at the path, so that the two no longer
// differ there. It changes neither argument.
func Concede(wanted, live any, path Path) any { return concede(wanted, live, path, false) }

// Fill is Concede, but leaves wanted as it is where live has nothing.
func Fill(wanted, live any, path Path) any { return concede(wanted, live, path, true) }

func concede(wanted, live any, path Path, onlyFill bool) any {
	if live == nil && onlyFill {
		return wanted
	}
	if len(path) == 0 {
		return live
	}
	switch node := wanted.(type) {
	case map[string]any:
		node = maps.Clone(node)
		// This also copies a field that the manifest lacks. That matters inside a list which
		// a patch replaces whole, where the field would otherwise be lost.
		key := path[0]
		node[key] = concede(node[key], Path{key}.In(live), path[1:], onlyFill)
		if node[key] == nil {
			delete(node, key)
		}
		return node
	case []any:
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i >= len(node) {
			return wanted
		}
		// If the live item is gone and only a field of it is ignored, the item stays as the
		// manifest has it, so that a repair puts it back whole.
		if theirs := counterpart(node, i, live); theirs != nil || len(path) == 1 {
			node = slices.Clone(node)
			node[i] = concede(node[i], theirs, path[1:], onlyFill)
		}
		return slices.DeleteFunc(slices.Clone(node), func(item any) bool { return item == nil })
	}
	return wanted
}

// counterpart finds the live item for item i of a wanted list. It goes by name where
// the item has one, because someone may have inserted another item before it.
func counterpart(wanted []any, i int, live any) any {
	name, named := Path{"name"}.In(wanted[i]).(string)
	if !named {
		return Path{strconv.Itoa(i)}.In(live)
	}
	items, _ := live.([]any)
	for _, item := range items {
		if (Path{"name"}).In(item) == name {
			return item
		}
	}
	return nil
}

// Placeholders returns the fields that are "" or [], which charts often write for
// what a controller fills in. An empty environment variable or label is a real value, so
// those are left out.
func Placeholders(tree any) (paths []Path) {
	for _, step := range commonSteps(tree, tree) {
		child := Path{step}.In(tree)
		_, inMap := tree.(map[string]any)
		items, isList := child.([]any)
		if step == "value" || step == "labels" {
			continue
		}
		if inMap && (child == "" || (isList && len(items) == 0)) {
			paths = append(paths, Path{step})
		}
		for _, below := range Placeholders(child) {
			paths = append(paths, append(Path{step}, below...))
		}
	}
	return paths
}
