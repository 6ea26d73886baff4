package release

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"helm.sh/helm/v3/pkg/postrender"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// kustomizeLock serialises builds: kustomize keeps its schemas in globals.
var kustomizeLock sync.Mutex

// postRenderers carries the context that Helm's interface lacks.
type postRenderers struct {
	ctx   context.Context
	specs []v1.PostRenderer
}

func postRendererFor(ctx context.Context, specs []v1.PostRenderer) postrender.PostRenderer {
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
		changed, err := kustomize(manifest.Bytes(), spec.Kustomize)
		if err != nil {
			// Kustomize quotes the manifest, whose Secrets are learnt by reading it.
			_, _ = parseManifest(p.ctx, manifest.String())
			return nil, fmt.Errorf("spec.postRenderers[%d]: %w", i, err)
		}
		manifest = bytes.NewBuffer(changed)
	}
	return manifest, nil
}

// kustomize builds in memory, so a patch can reach no file and no plugin.
func kustomize(manifest []byte, spec *v1.Kustomize) ([]byte, error) {
	const rendered = "rendered.yaml"
	kustomization := encodeJSON(struct {
		*v1.Kustomize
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
