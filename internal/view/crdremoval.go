package view

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// This file finds out whether whatever installed helm-controller would delete its CRD with it.

const kustomizeGroup = "kustomize.toolkit.fluxcd.io"

var kustomizations = schema.GroupVersionResource{Group: kustomizeGroup, Version: "v1", Resource: "kustomizations"}

// crdRemovalWarning returns "" if the CRD would stay.
func crdRemovalWarning(ctx context.Context, clients *cluster.Clients) (string, error) {
	crd, err := clients.Metadata.Resource(cluster.CRDs).Get(ctx, fluxV2API().Resource().GroupResource().String(), metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return crdRemovalOf(&crd.ObjectMeta, func(key types.NamespacedName) (bool, error) {
		kustomization, err := clients.Dynamic.Resource(kustomizations).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		prunes, _, err := unstructured.NestedBool(kustomization.Object, "spec", "prune")
		return prunes, err
	})
}

func crdRemovalOf(crd *metav1.ObjectMeta, prunes func(kustomization types.NamespacedName) (bool, error)) (string, error) {
	const loss = "That deletes every HelmRelease, which uninstalls every release."
	if release := crd.Annotations["meta.helm.sh/release-name"]; release != "" && crd.Annotations["helm.sh/resource-policy"] != "keep" {
		return fmt.Sprintf("if you drop helm-controller from the Helm release %s, Helm deletes the CRD %s. %s "+
			"Scale helm-controller to zero instead, or first annotate the CRD with helm.sh/resource-policy: keep.", release, crd.Name, loss), nil
	}
	const prune = kustomizeGroup + "/prune"
	key := types.NamespacedName{Namespace: crd.Labels[kustomizeGroup+"/namespace"], Name: crd.Labels[kustomizeGroup+"/name"]}
	if key.Name == "" || strings.EqualFold(crd.Annotations[prune], "disabled") || strings.EqualFold(crd.Labels[prune], "disabled") {
		return "", nil
	}
	pruned, err := prunes(key)
	if err != nil || !pruned {
		return "", err
	}
	return fmt.Sprintf("if you drop helm-controller from Flux's components, Kustomization %s prunes the CRD %s. %s "+
		"Keep the component and patch it to zero replicas in git, or first annotate the CRD in git with %s: disabled.", key, crd.Name, loss, prune), nil
}
