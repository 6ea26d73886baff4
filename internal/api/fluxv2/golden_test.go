package fluxv2

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// These values are what helm-controller 1.6.2 wrote for the same specs. They never change:
// with another digest it would upgrade a release that is handed back, and with another name uninstall it.

func TestGoldenDigestsOfPostRendering(t *testing.T) {
	hr := objectWith(t, "", `commonMetadata: {annotations: {c: d}, labels: {a: b}}, postRenderers: [{kustomize: {images: [{name: x, newTag: z}],
		patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/metadata/annotations", "value": {"p": "q"}}]'}]}}]`, "")
	postRenderers, commonMetadata := postRenderingDigests(&hr.Spec)
	require.Equal(t, "sha256:1a289a8f5e2b15c470f8d65d52f73f64c1eac537efe8d9fc0cb42a095098a579", postRenderers)
	require.Equal(t, "sha256:1e643ab68c16f37c920d19c035e783c0911c1fa7bb3e3ef13abde73f5cf9392f", commonMetadata)
}

func TestGoldenShortenedName(t *testing.T) {
	require.Equal(t, "a-very-long-name-that-goes-on-and-on-bey-441e8074311d", shortened("a-very-long-name-that-goes-on-and-on-beyond-the-limit-of-helm"))
}
