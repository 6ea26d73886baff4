package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// postRenderFailed is how Helm begins the error of a post-renderer.
const postRenderFailed = "error while running post render on files"

// postRender passes a manifest through each post-renderer in turn.
func postRender(ctx context.Context, text string, specs []model.PostRenderer) (string, error) {
	for i, spec := range specs {
		if spec.Kustomize == nil || strings.TrimSpace(text) == "" {
			continue
		}
		documents, err := manifest.Parse(ctx, text)
		if err != nil {
			return "", err
		}
		changed, err := kustomize(forKustomize(documents), spec.Kustomize)
		if err != nil {
			return "", fmt.Errorf("spec.postRenderers[%d]: %w", i, err)
		}
		text = strings.ReplaceAll(string(changed), hiddenLocalConfig, localConfig)
	}
	return text, nil
}

// Kustomize drops an object that has the annotation localConfig, and Helm would then
// delete it. So the annotation goes by another name during a build.
const (
	localConfig       = "config.kubernetes.io/local-config"
	hiddenLocalConfig = "helm.fluxcd.io/local-config-while-post-rendering"
)

// forKustomize writes a manifest as Helm has understood it. Kustomize reads YAML
// by other rules: it refuses a key or an object that occurs twice, where the later
// one should win, and it takes `on` and `no` for strings. JSON leaves it no choice.
func forKustomize(documents []*unstructured.Unstructured) []byte {
	last := map[manifest.ID]*unstructured.Unstructured{}
	for _, document := range documents {
		last[manifest.IDOf(document)] = document
	}
	var text bytes.Buffer
	for _, document := range documents {
		if last[manifest.IDOf(document)] != document {
			continue
		}
		metadata, _ := document.Object["metadata"].(map[string]any)
		annotations, _ := metadata["annotations"].(map[string]any)
		if value, has := annotations[localConfig]; has {
			annotations[hiddenLocalConfig] = value
			delete(annotations, localConfig)
		}
		fmt.Fprintf(&text, "---\n%s\n", manifest.EncodeJSON(document.Object))
	}
	return text.Bytes()
}

// kustomize builds in memory, so a patch can reach no file and no plugin. Kustomize
// keeps its schemas in globals, which is safe because a child does one job at a time.
func kustomize(text []byte, spec *model.Kustomize) ([]byte, error) {
	const rendered = "rendered.yaml"
	kustomization := manifest.EncodeJSON(struct {
		*model.Kustomize
		Resources []string `json:"resources"`
	}{spec, []string{rendered}})
	files := filesys.MakeFsInMemory()
	if err := errors.Join(files.WriteFile(rendered, text), files.WriteFile("kustomization.yaml", kustomization)); err != nil {
		return nil, err
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}
