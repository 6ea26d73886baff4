package lint

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"

	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
)

// This file recognises the documents of a Flux repository that are not yet what the
// cluster gets: kustomize's patches, and those with variables that Flux substitutes.

// Each of these completes "this HelmRelease".
const (
	isPatch      = "is a kustomize patch: plan the folder with -k"
	hasVariable  = "has variables with no value: give them with --substitute"
	isOldVersion = "has an apiVersion that is not read"
	isSOPS       = "is encrypted"
)

// addIncomplete notes a HelmRelease that cannot be planned, so that a change to it is not overlooked.
func (s *Set) addIncomplete(api model.API, d document, why string) {
	metadata := nodeAt(d.root, "metadata")
	ref := model.Ref{API: api, Namespace: cmp.Or(textAt(metadata, "namespace"), s.input.Namespace), Name: textAt(metadata, "name")}
	s.commit.Entries = append(s.commit.Entries, view.Entry{Ref: ref, File: s.sameOnBothSides(d.path), Incomplete: why, Text: string(encode(d.root))})
	if why != isOldVersion {
		s.Incomplete++
	}
}

// checkIfIncomplete checks only the fields of a HelmRelease that is not yet what the cluster gets, and reports whether it is such.
func (s *Set) checkIfIncomplete(c *checker, api model.API, d document) bool {
	c.variables = true
	switch {
	case nodeAt(d.root, "sops") != nil:
		s.addIncomplete(api, d, isSOPS)
		return true
	case c.patch:
		s.addIncomplete(api, d, isPatch)
	case hasVariables(d.root):
		s.addIncomplete(api, d, hasVariable)
	default:
		return false
	}
	c.checkFields(d.root)
	return true
}

// isPatch reports whether a kustomization, among the files or in a folder above the document's, names that file as a patch.
func (s *Set) isPatch(d document) bool {
	whole, err := filepath.Abs(d.path)
	if d.path == "-" || d.isBuilt || err != nil {
		return false
	}
	names := func(dir string) bool {
		if _, read := s.patches[dir]; !read {
			s.patches[dir] = patchesIn(dir)
		}
		return slices.Contains(s.patches[dir], whole)
	}
	// Overlays may share a patch that lies beside their folders.
	if slices.ContainsFunc(s.kustomized, names) {
		return true
	}
	for dir := filepath.Dir(whole); ; dir = filepath.Dir(dir) {
		if names(dir) {
			return true
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
}

// patchesIn returns the files that a folder's kustomization names as patches. Mistakes in
// that file are kustomize's to report.
func patchesIn(dir string) (files []string) {
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		var document yamlnodes.Node
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || yamlnodes.Unmarshal(textfile.Decode(text), &document) != nil || len(document.Content) == 0 {
			continue
		}
		for _, key := range []string{"patches", "patchesStrategicMerge", "patchesJson6902"} {
			if list := nodeAt(document.Content[0], key); list != nil {
				for _, entry := range list.Content {
					// An entry is a path, or a map with one.
					files = append(files, filepath.Join(dir, entry.Value+textAt(entry, "path")))
				}
			}
		}
	}
	return files
}

// looksLikePatch is for a document that no kustomization speaks for. One that lacks only
// its interval, or only its source, more likely has a mistake.
func looksLikePatch(root *yamlnodes.Node) bool {
	spec := nodeAt(root, "spec")
	chart := nodeAt(nodeAt(spec, "chart"), "spec")
	hasSource := nodeAt(nodeAt(spec, "chartRef"), "kind") != nil || (nodeAt(chart, "chart") != nil && nodeAt(chart, "sourceRef") != nil)
	return nodeAt(spec, "interval") == nil && !hasSource
}

// hasVariables reports whether a field that is checked has one. The values, the patches of
// post-renderers, and the annotations of other tools may hold any text.
func hasVariables(root *yamlnodes.Node) bool {
	metadata := nodeAt(root, "metadata")
	checked := slices.Concat(
		slices.DeleteFunc(fieldsOf(metadata), func(each field) bool { return each.key.Value == "annotations" }),
		slices.DeleteFunc(fieldsOf(nodeAt(metadata, "annotations")), func(each field) bool { return !strings.HasPrefix(each.key.Value, "helm.fluxcd.io/") }),
		slices.DeleteFunc(fieldsOf(nodeAt(root, "spec")), func(each field) bool {
			return (each.key.Value == "values" || each.key.Value == "postRenderers") && !isVariable(each.value)
		}))
	return slices.ContainsFunc(checked, func(each field) bool { return holdsVariable(each.value) })
}

func holdsVariable(node *yamlnodes.Node) bool {
	return isVariable(resolved(node)) || slices.ContainsFunc(node.Content, holdsVariable)
}

func isVariable(node *yamlnodes.Node) bool {
	return node.Kind == yamlnodes.ScalarNode && strings.Contains(node.Value, "${")
}
