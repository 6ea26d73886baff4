package kustomize

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmoperator/helm-operator/internal/ui/worktree"
)

// InputsOf returns a kustomization together with the files of its generators and patches. It is
// for one that is not built: if this differs between two commits, so may the objects.
func InputsOf(file string) string {
	files := confinedTo(worktree.RootOf(file))
	text, _ := files.ReadFile(file) // What cannot be read counts as empty.
	var k types.Kustomization
	if k.Unmarshal(text) != nil {
		return string(text)
	}
	k.FixKustomization()
	var names []string
	for _, generator := range k.ConfigMapGenerator {
		names = append(append(names, generator.FileSources...), generator.EnvSources...)
	}
	for _, generator := range k.SecretGenerator {
		names = append(append(names, generator.FileSources...), generator.EnvSources...)
	}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Repositories still have the old field.
		names = append(names, patch.Path)
	}
	inputs, _ := json.Marshal(k) // It has nothing but text.
	for _, name := range names {
		// A generator's file may follow its key and an equals sign.
		content, _ := files.ReadFile(filepath.Join(filepath.Dir(file), name[strings.LastIndex(name, "=")+1:]))
		inputs = append(inputs, content...)
	}
	return string(inputs)
}
