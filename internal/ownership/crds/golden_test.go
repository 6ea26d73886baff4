package crds

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The values are what the released version stores.
func TestBindingsAreStoredAsReleased(t *testing.T) {
	require.Equal(t, "helm-resource-bindings", LeaseName)
	require.Equal(t, "helm.fluxcd.io/resource-bindings", Annotation)
	require.Equal(t, "helm.fluxcd.io/crd-owner", OwnerAnnotation)

	const stored = `{"gadgets.example.com":{"owner":"shop/db"},"others.example.com":{},` +
		`"widgets.example.com":{"owner":"shop/web","expires":"2026-01-02T03:04:35Z"}}`
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	bound := Record{"gadgets.example.com": {Owner: "shop/db"}, "others.example.com": {Owner: Outsider}}
	record, refusal := bound.reserve("shop/web", []string{"widgets.example.com"}, now)
	require.Nil(t, refusal)
	require.Equal(t, stored, record.encode(now))

	read, intact := decode(stored)
	require.True(t, intact)
	require.Equal(t, record, read)
}
