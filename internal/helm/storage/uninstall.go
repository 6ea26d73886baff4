package storage

import (
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// ToUninstall returns the documents of a manifest that Helm's uninstall deletes, in the order
// in which it does. It leaves out each one that has a resource policy, whatever its value.
func ToUninstall(text string) (string, error) {
	_, documents, err := releaseutil.SortManifests(releaseutil.SplitManifests(text), nil, releaseutil.UninstallOrder)
	if err != nil {
		return "", fmt.Errorf("the stored manifest cannot be read, so its objects have to be deleted by hand: %w", err)
	}
	var doomed strings.Builder
	for _, document := range documents {
		if !hasResourcePolicy(document.Head) {
			doomed.WriteString("\n---\n" + document.Content)
		}
	}
	return doomed.String(), nil
}

func hasResourcePolicy(head *releaseutil.SimpleHead) bool {
	if head.Metadata == nil {
		return false
	}
	_, has := head.Metadata.Annotations[manifest.ResourcePolicyAnnotation]
	return has
}
