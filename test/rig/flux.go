package rig

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
)

// Flux runs the flux CLI against the cluster. It returns both streams, since the CLI
// reports most things on standard error.
func (c *Cluster) Flux(args ...string) (string, error) {
	program, err := Program("flux")
	if err != nil {
		return "", err
	}
	out, err := c.Prepare(program, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("flux %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return string(out), err
}

// FluxReleases returns the client for Flux 2's HelmReleases in a namespace; "" means all of them.
func (c *Cluster) FluxReleases(namespace string) fluxv2.Client {
	return fluxv2.HelmReleases(c.Clients, namespace)
}

// InstallFluxCRDs installs the CRDs of Flux's source, kustomize and helm controllers, as the flux CLI
// carries them. Those of Flux 2.8.8 are helm-controller 1.5.5's, and lack the fields of 1.6.
func (c *Cluster) InstallFluxCRDs(ctx context.Context) error {
	exported, err := c.run("flux", "", []string{"install", "--export", "--components=source-controller,kustomize-controller,helm-controller"})
	if err != nil {
		return err
	}
	var (
		manifests []string
		resources []schema.GroupVersionResource
	)
	for document := range strings.SplitSeq(exported, "\n---\n") {
		var crd apiextensionsv1.CustomResourceDefinition
		if !strings.Contains(document, "\nkind: CustomResourceDefinition\n") {
			continue
		}
		if err := yaml.Unmarshal([]byte(document), &crd); err != nil {
			return err
		}
		manifests = append(manifests, document)
		resources = append(resources, schema.GroupVersionResource{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Resource: crd.Spec.Names.Plural})
	}
	if _, err := c.Kubectl(strings.Join(manifests, "\n---\n"), "apply", "--server-side", "--validate=false", "-f", "-"); err != nil {
		return err
	}
	return Until(ctx, func() error {
		for _, resource := range resources {
			if _, err := c.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
				return err
			}
		}
		return nil
	})
}

var versionLine = regexp.MustCompile(`(?m)^version: .*$`)

// AtVersion returns a chart with another version in its Chart.yaml.
func (f Files) AtVersion(version string) Files {
	return f.With(Files{"Chart.yaml": versionLine.ReplaceAllLiteralString(f["Chart.yaml"], "version: "+version)})
}

type chartMetadata struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

func (f Files) metadata() (metadata chartMetadata, err error) {
	err = yaml.Unmarshal([]byte(f["Chart.yaml"]), &metadata)
	return metadata, err
}

// Archive packages a chart. The same files always give the same bytes.
func (f Files) Archive() ([]byte, error) {
	metadata, err := f.metadata()
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		headerErr := archive.WriteHeader(&tar.Header{Name: path.Join(metadata.Name, name), Mode: 0o644, Size: int64(len(f[name]))})
		_, writeErr := archive.Write([]byte(f[name]))
		err = errors.Join(err, headerErr, writeErr)
	}
	err = errors.Join(err, archive.Close(), compressor.Close())
	return packed.Bytes(), err
}
