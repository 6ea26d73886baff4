package release

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"helm.sh/helm/v3/pkg/postrender"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/model"
)

// kustomizeLock serialises builds: kustomize keeps its schemas in globals.
var kustomizeLock sync.Mutex

// postRenderers carries the context that Helm's interface lacks.
type postRenderers struct {
	ctx   context.Context
	specs []model.PostRenderer
}

func postRendererFor(ctx context.Context, specs []model.PostRenderer) postrender.PostRenderer {
	if len(specs) == 0 {
		return nil
	}
	return postRenderers{ctx, specs}
}

func (p postRenderers) Run(manifest *bytes.Buffer) (*bytes.Buffer, error) {
	for i, spec := range p.specs {
		if spec.Kustomize == nil || len(bytes.TrimSpace(manifest.Bytes())) == 0 {
			continue
		}
		documents, err := parseManifest(p.ctx, manifest.String())
		if err != nil {
			return nil, err
		}
		changed, err := kustomize(forKustomize(documents), spec.Kustomize)
		if err != nil {
			return nil, fmt.Errorf("spec.postRenderers[%d]: %w", i, err)
		}
		manifest = bytes.NewBuffer(bytes.ReplaceAll(changed, []byte(hiddenLocalConfig), []byte(localConfig)))
	}
	return manifest, nil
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
	last := map[objectID]*unstructured.Unstructured{}
	for _, document := range documents {
		last[idOf(document)] = document
	}
	var manifest bytes.Buffer
	for _, document := range documents {
		if last[idOf(document)] != document {
			continue
		}
		annotations, _ := drift.Path{"metadata", "annotations"}.In(document.Object).(map[string]any)
		if value, has := annotations[localConfig]; has {
			annotations[hiddenLocalConfig] = value
			delete(annotations, localConfig)
		}
		fmt.Fprintf(&manifest, "---\n%s\n", encodeJSON(document.Object))
	}
	return manifest.Bytes()
}

// kustomize builds in memory, so a patch can reach no file and no plugin.
func kustomize(manifest []byte, spec *model.Kustomize) ([]byte, error) {
	const rendered = "rendered.yaml"
	kustomization := encodeJSON(struct {
		*model.Kustomize
		Resources []string `json:"resources"`
	}{spec, []string{rendered}})
	files := filesys.MakeFsInMemory()
	if err := errors.Join(files.WriteFile(rendered, manifest), files.WriteFile("kustomization.yaml", kustomization)); err != nil {
		return nil, err
	}
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}
